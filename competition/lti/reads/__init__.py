"""Launches, roles, members and columns, as far as they are known without calling a platform."""
