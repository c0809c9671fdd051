"""The closed loop: its settings, its steps, the decision after each iteration, and the result."""
