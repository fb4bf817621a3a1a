"""Every write that a user can ask for. Each checks permission and owns its transaction."""
