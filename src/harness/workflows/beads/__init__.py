"""Beads, the issue tracker: its JSON Lines export as a plan, and a mission as such an export."""
