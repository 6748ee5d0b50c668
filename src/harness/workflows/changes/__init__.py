"""One change with no plan."""
