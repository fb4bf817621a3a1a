"""The addresses that platforms open, and the pages for staff and administrators."""
