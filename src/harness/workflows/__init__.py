"""What people start. The engine imports none of these."""
