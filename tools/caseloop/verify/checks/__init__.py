"""Running a spec's workers and verifiers, and deciding which of their results still hold."""
