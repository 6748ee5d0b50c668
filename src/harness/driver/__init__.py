"""Act on the agenda: run the jobs and start the agents."""
