"""Each kind of page that nightclerk reads or writes, and the editing of it."""
