"""Whether programs can be run, which packages they have, and which files count as one."""
