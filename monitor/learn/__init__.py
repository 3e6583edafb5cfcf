"""What learned detectors share: the encoder, a classifier over it, and model files."""
