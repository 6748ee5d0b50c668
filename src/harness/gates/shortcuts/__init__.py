"""Shortcuts in the code that work adds, found on its syntax tree."""
