"""From a tournament file to stored, rated matches."""
