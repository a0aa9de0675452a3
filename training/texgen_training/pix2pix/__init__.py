"""Pix2Pix for painting line art. networks.py says how it departs from the paper."""
