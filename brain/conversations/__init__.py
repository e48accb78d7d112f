"""What agents need around the vault: transcripts, the significance filter, advisors and git."""
