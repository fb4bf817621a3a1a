"""How the server is configured and wired to its database, broker and storage."""
