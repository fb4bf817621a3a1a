"""The HTTP helpers that all subjects share.

A page is built with `pages` and `forms`, an API call with `api_views` and `api_fields`. The other
modules are middleware, error pages and support for the web server.
"""
