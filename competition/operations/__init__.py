"""Running a server: its processes, its health and its backups."""
