"""Settings. `environment` declares the operator's variables, `settings` makes Django's settings
from them, and `subjects` lists the hooks and template tags of each subject.
"""
