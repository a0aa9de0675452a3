"""A Spatial GAN (SGAN) for textures. networks.py says how it departs from the paper."""
