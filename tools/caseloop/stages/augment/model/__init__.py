"""A language model's facts about a write-up, and how they become a reading."""
