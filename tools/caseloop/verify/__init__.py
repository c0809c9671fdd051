"""The V-model harness: lanes, checkpoints and the evidence that a task is done."""
