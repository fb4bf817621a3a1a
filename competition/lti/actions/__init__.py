"""Registering platforms, admitting people, taking rosters, and choosing the points to send."""
