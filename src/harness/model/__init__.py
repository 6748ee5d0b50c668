"""The data, and the rules over it. Nothing here reads or writes anything."""
