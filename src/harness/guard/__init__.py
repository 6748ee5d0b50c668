"""Tool call -> effects -> decision.

This runs before every git command, so it leaves out the slow imports: no dataclasses, typing, pathlib or
subprocess on the way to an answer.
"""
