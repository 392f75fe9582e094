"""Safe output: files appear complete or not at all, and never replace an input."""
