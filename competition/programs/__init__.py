"""Competitions in which students submit a program, which the server runs in a sandbox.

A program first has a *trial* on rows held out of train, whose output its team sees, and then a
*hidden run* on the test rows, which makes its predictions. The core scores those.

Start at `hooks` for what this adds to the core, `jobs.runs` for how a program is run, and
`jobs.building` for how a competition's packages are installed.
"""
