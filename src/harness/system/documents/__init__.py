"""Read YAML and JSON that a person or an agent wrote."""
