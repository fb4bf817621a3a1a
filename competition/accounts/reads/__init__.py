"""Lists of accounts and tokens, and the export of one person's data."""
