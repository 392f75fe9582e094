"""`convert` converts the files of a labelling tool to records, and back."""
