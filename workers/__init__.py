"""Task queues, schedules, the local Temporal server and `up`."""
