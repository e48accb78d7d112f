"""Pure functions on plain text: decoding, sentences, terms, dates, numbers and secrets."""
