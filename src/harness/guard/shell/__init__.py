"""What a shell script would run, worked out without running it."""
