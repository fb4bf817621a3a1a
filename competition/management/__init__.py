"""The `shakeup-server` program. `cli` is its entry point, and `commands` has each subcommand."""
