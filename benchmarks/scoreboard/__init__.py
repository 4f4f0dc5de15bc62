"""Runs every problem with a known verdict, and sets the results beside earlier ones."""
