"""The adapters that run inside, or just around, a project's own test runner.

This folder is copied beside the checkout as `harness_runners`. Its Python may run in the project's interpreter, so
it imports only its siblings and the standard library, and keeps to what Python 3.8 understands.
"""

# Set where only the named tests matter, and not the rest of their files.
BY_NAME = "HARNESS_BY_NAME"
