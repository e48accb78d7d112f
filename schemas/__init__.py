"""Records, plans, workflow inputs and results, settings and errors."""
