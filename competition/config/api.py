"""Settings of the REST API."""

REST_FRAMEWORK: dict[str, object] = {}
