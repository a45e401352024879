"""Results in a browser: the server, its JSON API, the one-file report, and figures for a paper.

`boards`, `crosstables`, `profiles`, `listings` and `replays` read the store into records. The
API returns those records as they are, and the pages and the report draw them with one set of
templates.
"""
