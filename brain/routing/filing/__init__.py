"""Write the changes of a checked plan into pages, and commit them."""
