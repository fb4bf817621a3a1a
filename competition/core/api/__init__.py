"""The REST API. Serializers' names, docstrings and help texts appear in the public schema."""
