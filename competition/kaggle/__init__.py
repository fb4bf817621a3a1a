"""The part of Kaggle's API that lets its official client work against this server.

Start at `api.urls` for the calls. They translate to the core's reads and actions.
"""
