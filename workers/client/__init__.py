"""Reaching Temporal and starting workflows. Nothing here hosts a worker."""
