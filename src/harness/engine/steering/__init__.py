"""What people and their sessions do to a mission."""
