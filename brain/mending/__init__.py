"""Putting things right by hand: a filed line, a note's name, two notes that are one, a change that was wrong."""
