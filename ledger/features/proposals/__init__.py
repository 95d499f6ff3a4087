"""Proposals: an action that is approved, run once, and then held as a belief."""
