"""Parallel tasks that each add a dependency or a migration: what code can settle, and whose fault the rest is."""
