"""One module per Claude Code event, each with a main() that hooks/launch starts."""
