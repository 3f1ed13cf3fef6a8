"""Passing a source through as a transport stream, with SCTE-35 cues at its breaks."""
