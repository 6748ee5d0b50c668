"""Who an agent is, what it may do and what it costs."""
