"""Sources become knowledge: a model reads each one whole, part by part, and its claims go into concept notes."""
