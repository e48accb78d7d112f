"""Conversations with agents: transcripts, exchanges and recall."""
