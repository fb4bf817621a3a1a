"""Asking for packages to be installed, and erasing a deleted account's programs."""
