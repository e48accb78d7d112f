"""Thin, repeatable wrappers over the library."""
