"""What code can tell of a plan: its sources, its words, and the pages that it may touch."""
