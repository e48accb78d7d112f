"""Running everything on one machine: `up`, its Temporal server and its service files."""
