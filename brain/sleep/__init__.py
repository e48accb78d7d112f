"""Sleep: cold notes shrink to summaries, and their originals wait in the archive."""
