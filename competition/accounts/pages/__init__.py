"""The account's and the administrator's pages, and additions to django-allauth."""
