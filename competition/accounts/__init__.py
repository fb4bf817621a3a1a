"""Accounts: signing in, API tokens, reset links, administration, export and deletion.

Start at `actions.accounts`. django-allauth does the signing in, adapted in `pages.adapters`.
"""
