"""What does the work of augment, agent and judge: one base class, a registry, and the built-in engines."""
