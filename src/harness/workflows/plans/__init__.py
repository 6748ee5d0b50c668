"""Store, amend and recover a plan."""
