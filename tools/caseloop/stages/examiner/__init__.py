"""The examiner writes practice questions. It sees a write-up, and never the graph."""
