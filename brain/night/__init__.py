"""The steps of a night: the only code that calls several features."""
