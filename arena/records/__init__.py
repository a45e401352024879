"""Results in other programs' files: the record-format interface, spreadsheets and rosters."""
