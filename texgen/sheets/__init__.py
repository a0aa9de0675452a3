"""Sprite sheets: reading frames and atlases, slicing, aligning and packing."""
