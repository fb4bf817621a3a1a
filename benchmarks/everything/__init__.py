"""Every page, call, job and command, in a class of 100 and in one of 1,000. See `__main__`."""
