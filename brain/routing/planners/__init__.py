"""Planners propose where captures go, with a model or without."""
