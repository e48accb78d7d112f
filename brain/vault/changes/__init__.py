"""Changes: drafted, committed, logged and undone."""
