"""Work cannot weaken its own gates: what a gate reads to decide is tried as the base has it, on the new code."""
