"""Loops: a frozen contract, limits, fan-out, read-only tasks and the stages between them."""
