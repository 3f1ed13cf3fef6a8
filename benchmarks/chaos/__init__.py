"""Four failing feeds under `serve`, held against the clean file."""
