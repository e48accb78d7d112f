"""`nightclerk demo`: an example day, a real night, and the morning after."""
