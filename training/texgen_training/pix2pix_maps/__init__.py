"""Pix2Pix on scanned materials: a photo to its maps, or to its illumination."""
