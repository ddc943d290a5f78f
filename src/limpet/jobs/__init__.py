"""Runs what is on the schedule: the clock and the watchers in the service, tasks and errands in a child.

`worker.py` is what another machine runs to help with them.
"""
