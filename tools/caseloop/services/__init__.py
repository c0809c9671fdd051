"""What engines call outside this process, and what they may know of the call."""
