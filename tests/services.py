"""PostgreSQL, Redis and S3 servers for tests."""
