"""Lint: what is broken, over budget, untrue or overdue in a vault."""
