"""The library. It knows nothing of Temporal."""
