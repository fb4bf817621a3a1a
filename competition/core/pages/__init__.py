"""The HTML pages. A view parses the request, calls a read or an action, and renders a template."""
