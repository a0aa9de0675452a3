"""Pix2Pix: a U-Net that paints line art, and the PatchGAN that judges it."""
