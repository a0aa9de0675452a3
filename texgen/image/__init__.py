"""Pictures as arrays: types, colour, resampling, palettes, reading and writing."""
