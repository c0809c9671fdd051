"""What is to be verified: a spec, how it is read, its lane, and the faults that refuse it."""
