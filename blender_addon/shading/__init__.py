"""The shader's mathematics, and the node groups that are built from it."""
