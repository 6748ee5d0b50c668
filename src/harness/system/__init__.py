"""git, processes, locks, the store, secrets and documents."""
