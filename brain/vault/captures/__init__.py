"""Captures: checked, stored in the inbox, and kept in the stream."""
