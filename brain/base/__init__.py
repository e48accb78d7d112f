"""What every floor needs: ids, locks, this machine's folders and telemetry."""
