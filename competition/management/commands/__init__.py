"""One module for each subcommand of `shakeup-server`. Its `help` says what it does."""
