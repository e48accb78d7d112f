"""Read the history that lies on the disk: past conversations, chat exports and git commits."""
