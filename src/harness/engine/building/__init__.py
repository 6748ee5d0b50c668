"""A worker's attempt, from its reservation to its workspace's removal."""
