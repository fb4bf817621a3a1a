"""The REST API: parse, call an action or a read, serialize."""
