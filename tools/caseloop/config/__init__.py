"""What a loop is told: `loopconf.yaml` and the variables of a command line."""
