"""Casts: characters whose sheets share one layout."""
