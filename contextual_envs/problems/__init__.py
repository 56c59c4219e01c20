"""The problems, one to a file."""
