"""What is on: programme, adverts, credits, bars or a slate."""
