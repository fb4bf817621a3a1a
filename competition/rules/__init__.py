"""The rules of a competition, shared by actions, reads and workers."""
