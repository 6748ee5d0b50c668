"""The door on GitHub."""
