"""Training: one `train(config, data)` in train.py, one loop, and a folder for each network."""
