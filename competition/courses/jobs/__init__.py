"""The worker's job of mailing invitations."""
