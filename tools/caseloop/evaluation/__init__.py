"""How well a graph diagnoses cases that it did not learn from."""
