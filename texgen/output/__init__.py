"""The one way to disk: atomic writes, locks, free names, and the record of our files."""
