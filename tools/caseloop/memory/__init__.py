"""Views of a graph beside diagnosis: an alert's runbook, open actions and recurring problems."""
