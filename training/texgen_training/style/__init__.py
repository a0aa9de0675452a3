"""Style synthesis: paint a tile whose features have a photo's statistics."""
