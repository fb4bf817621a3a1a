"""The leak checks: they look for whatever would let a team score well without a good model.

The checks of a split return `findings.Finding`s. Start with `columns`, which searches a table for
columns that predict the target. `tags/` reads the metadata of example files. `gate/` decides
whether a file that staff attach may be released.
"""
