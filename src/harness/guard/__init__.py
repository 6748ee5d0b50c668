"""From a tool call to its effects, and from those to a decision.

The guard runs before every git command, and loading modules is nearly all of its time. So the way to a usual answer
imports no dataclasses, typing, pathlib or subprocess, and what few commands need is imported where it is used.
"""
