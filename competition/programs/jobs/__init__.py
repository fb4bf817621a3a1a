"""The workers' part of programs.

Splitting: `inputs` and `ready_split`. Running: `runs` calls `sandbox`, which uses `isolation`,
`syscalls` and `usage`; `launcher` and `cells` run inside it, and `probe` tests it. Installing
packages: `building`, with `wheels`, `restricted_pip`, `import_check` and `environment_folders`.
"""
