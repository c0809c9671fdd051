"""Measurements beside peers. Run each from the checkout, as in `python -m benchmarks.build`."""
