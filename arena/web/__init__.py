"""Results in a browser: one set of records, given by the JSON API and drawn by the templates."""
