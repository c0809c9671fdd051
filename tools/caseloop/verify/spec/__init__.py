"""What is to be verified: a spec, how it is read, and its lane."""
