"""What a run writes and prints, besides the files of its steps."""
