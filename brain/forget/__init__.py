"""`forget`: take one capture's words out of everything that we hold. It cannot be undone."""
