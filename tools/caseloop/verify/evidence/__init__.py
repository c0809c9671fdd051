"""What a verification keeps: its event log, its record, and the files that people read."""
