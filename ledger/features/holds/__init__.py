"""Holds: stopping a seat, a project or the whole fleet until the hold is lifted."""
