"""Finding what a damaged file has lost, which FFmpeg passes over without a word."""
