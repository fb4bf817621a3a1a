"""Adapters for storage, the broker, the cache, sessions and file formats.

They hold no rule of a competition. Most callers need `files` (stored files) or `dispatch` (jobs).
"""
