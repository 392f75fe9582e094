"""`explain` lists the likely causes of an error message, and checks the data for the real one."""
