"""Nets on disk: checkpoints and ONNX files."""
