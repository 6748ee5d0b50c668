"""Find secrets, and mask them."""
