"""Tell changes to the tests from changes to the code."""
