"""The web page that `up` serves."""
