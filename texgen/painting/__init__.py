"""Line art colourisation in the style of a character's painted frames, with a Pix2Pix model."""
