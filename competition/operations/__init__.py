"""Running a server: its processes, logs, upgrades, secret key and backups.

The commands in `management` call these modules. Start with `supervisor` and `webserver`.
"""
