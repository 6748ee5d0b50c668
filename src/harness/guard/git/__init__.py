"""What a git command would do to a repository in its present state."""
