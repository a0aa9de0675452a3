"""The edges: pictures and folders in, whole files out."""
