"""The library in the Asset Browser: placeholders, which are generated once they are dropped."""
