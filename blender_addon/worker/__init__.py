"""What runs in a worker process. Nothing here imports the rest of the add-on."""
