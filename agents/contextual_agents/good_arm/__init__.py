"""What the good-arm agents share: a search that combines an index with a stopping test."""
