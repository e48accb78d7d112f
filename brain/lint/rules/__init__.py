"""Lint's rules, a file for each family of findings."""
