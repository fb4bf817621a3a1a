"""The writes that a user can ask for. Each action checks permission and owns its transaction.

`ledger`, `locks`, `standings`, `audit` and `inputs` are their shared parts.
"""
