"""What a planner is given: the captures, and the notes, subjects and earlier answers that bear on them."""
