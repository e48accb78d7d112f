"""Temporal workflows. Each reads as its procedure."""
