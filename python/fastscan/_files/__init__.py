"""Finds and reads input files, and writes output files safely."""
