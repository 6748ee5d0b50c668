"""Stored state, and its transitions."""
