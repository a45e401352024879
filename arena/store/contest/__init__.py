"""A contest's authors, their submissions, and the matches that they ask for."""
