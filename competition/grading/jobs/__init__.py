"""The workers' jobs that store points."""
