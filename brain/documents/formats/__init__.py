"""Web pages, Word files, plain text and pictures."""
