"""torch module -> checked, self-describing .onnx."""
