"""Creating, changing and deleting accounts and API tokens."""
