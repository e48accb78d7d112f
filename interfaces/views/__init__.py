"""What the web page reads beyond the public verbs, through `Brain.views`."""
