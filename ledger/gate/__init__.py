"""The gate: what each session was shown, its news, and the ruling on its actions."""
