"""Seamless textures: photos in, tiles out. Arrays only; no files."""
