"""Workers' worktrees and gates' checkouts."""
