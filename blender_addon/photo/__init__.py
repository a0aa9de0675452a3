"""Edit Photo: corners and a mask, marked by eye in the Image Editor."""
