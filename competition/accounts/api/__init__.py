"""The API's calls for accounts, and the token authentication of every call."""
