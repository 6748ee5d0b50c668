"""Take a submitted task through its gates."""
