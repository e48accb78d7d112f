"""Pages derived from the others: maps, hubs, reports and derived lines."""
