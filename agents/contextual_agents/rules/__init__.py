"""Allocation rules, which turn any estimator's means into actions. See `machine` for the form."""
