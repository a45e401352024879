"""A contest's site: the usual pages, and those on which authors sign in and submit."""
