"""The tests gate: proof, test by test, that the suite ran and still means what it meant."""
