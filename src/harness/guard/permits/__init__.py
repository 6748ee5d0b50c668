"""What a mission's agents may do with nobody there, as the answer to each of Claude Code's permission questions.

This stops accidents and overreach. It is no sandbox: the tests that a worker writes and runs can do anything.
"""
