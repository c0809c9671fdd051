"""The stages of an iteration. Each is a function of its inputs, and none imports another."""
