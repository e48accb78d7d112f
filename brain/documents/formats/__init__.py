"""The readers of every format but PDF."""
