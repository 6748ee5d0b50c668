"""Works out who owes whom."""
