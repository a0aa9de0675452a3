"""A GAN for small sets of sprites. networks.py says how it departs from the DCGAN paper."""
