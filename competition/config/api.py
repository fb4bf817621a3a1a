"""Settings of the REST API."""

REST_FRAMEWORK: dict[str, object] = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["competition.accounts.api.authentication.Bearer"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": [
        "competition.http.api_protocol.JSONParser",
        "rest_framework.parsers.MultiPartParser",
        "rest_framework.parsers.FormParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "competition.http.api_protocol.Negotiation",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "competition.http.api_protocol.answer_error",
    # A message may quote a lone surrogate, which JSON can only carry as an escape.
    "UNICODE_JSON": False,
}

SPECTACULAR_SETTINGS: dict[str, object] = {
    "TITLE": "Shakeup",
    "VERSION": "1",
    "DESCRIPTION": (
        "Create a token on your account page, and send it as `Authorization: Bearer TOKEN`. "
        "Bodies may be JSON or forms; files go as multipart. "
        "A time without an offset is read in the competition's time zone."
    ),
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SORT_OPERATIONS": False,
    "GET_LIB_DOC_EXCLUDES": "competition.http.api_views.classes_without_docs",
    "POSTPROCESSING_HOOKS": [],
}
