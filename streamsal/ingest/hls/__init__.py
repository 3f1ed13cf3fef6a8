"""HLS: playlists are read here, and their segments are handed to PyAV."""
