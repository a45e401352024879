"""A learning system's download of submissions: what it holds, and whose each part is."""
