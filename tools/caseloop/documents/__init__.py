"""Each kind of file, turned into Markdown. A kind's library is imported when such a file is met."""
