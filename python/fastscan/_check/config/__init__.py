"""Trainer configs, and the code that finds the files that they refer to."""
