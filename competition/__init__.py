"""The Shakeup server: one Django app, with a package for each subject.

Start with `core`, which runs a competition and imports no other subject. `config`, `models`,
`access`, `errors`, `infra` and `http` are shared by all. docs/architecture.md has the map.
"""
