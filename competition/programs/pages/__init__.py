"""The draft's card on its packages, and the tags that `templates/programs/` uses."""
