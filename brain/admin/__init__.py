"""Looking after a vault: init, export, verification, git, advisors and access tokens."""
