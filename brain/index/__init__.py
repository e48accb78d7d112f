"""The section index: what it holds, and how it follows the vault."""
