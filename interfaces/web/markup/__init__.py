"""From the vault's text to HTML in which that text stays text."""
