"""Real processes at work while faults are injected, and a check of what they leave behind."""
