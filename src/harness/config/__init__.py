"""The config: opting in, loading it and checking it."""
