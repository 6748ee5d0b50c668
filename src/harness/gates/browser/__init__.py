"""Browser QA: a model writes a scenario once, and code replays it in a real browser."""
