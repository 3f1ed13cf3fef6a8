"""Training sound for the speech detector, and the script that fits it."""
