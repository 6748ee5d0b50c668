"""Judge a whole against what was agreed: the contract, the rubric, the evaluator and its fix tasks."""
