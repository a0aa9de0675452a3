"""Neural texture synthesis: optimise a tile until its VGG features have a photo's statistics."""
