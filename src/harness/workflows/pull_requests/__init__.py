"""Deliver work by pull request."""
