"""Crops clips to another shape, following what a viewer looks at."""
