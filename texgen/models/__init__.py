"""The model contract, sessions and devices, and the bundled .onnx files."""
