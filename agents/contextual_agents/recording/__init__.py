"""A log of decisions and rewards: kept by a recorder, saved to a file, and used to start agents."""
