"""The workers' jobs that read a platform's members and send it points."""
