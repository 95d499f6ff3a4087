"""Beliefs, with their justifications."""
