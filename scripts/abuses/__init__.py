"""The trials of scripts/abuse.py. Each works in an empty folder, and returns what it saw."""
