"""The queries behind pages and API calls. They never write."""
