"""Opens an upload as a set of files, and reads the notations that data sets and submissions share.

Start with `opening.opened`, which gives a `files.Files` for a zip, a tar or a single file.
"""
