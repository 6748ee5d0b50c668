"""The only writer of the state of missions and tasks."""
