"""The questions that the night asks in Review, and what it does with the answers."""
