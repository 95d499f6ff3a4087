"""Alerts to the operator: where they go, and what raises one."""
