"""The Shakeup server."""
