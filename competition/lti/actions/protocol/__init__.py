"""The LTI protocol: signed messages, keys, registration, and every HTTP call to a platform."""
