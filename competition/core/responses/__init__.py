"""File responses that the pages and the API share."""
