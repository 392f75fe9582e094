"""Lists folders of annotations, and detects their formats."""
