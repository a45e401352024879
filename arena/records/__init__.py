"""Results in other programs' files: the record-format interface, spreadsheets and rosters."""

from arena.records.format import BadRecord, LoggedMatch, Record, RecordFormat, Skipped

__all__ = ["BadRecord", "LoggedMatch", "Record", "RecordFormat", "Skipped"]
