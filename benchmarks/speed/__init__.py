"""Times everything that a user calls, beside the peers. Run `python -m benchmarks.speed`."""
