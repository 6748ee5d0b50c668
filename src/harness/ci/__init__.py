"""Harness on GitHub Actions: the gate for pull requests, and missions on many runners."""
