"""`fix` checks the input, writes a repaired copy through the core, and checks the copy."""
