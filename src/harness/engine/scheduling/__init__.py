"""What can happen now, and what waits for a person."""
