"""What is worked out afresh from all the cases: indicators, their weights, and checks of stated rules."""
