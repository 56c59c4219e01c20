"""One file for each agent. Import heavy libraries inside functions: all of these load at once."""
