"""Schemes, and the calculation of points and holds.

The calculation runs from `evidence` through `scores`, `boards`, `arithmetic` and `assessing` to
`outcome`. `hold_checks` finds the holds.
"""
