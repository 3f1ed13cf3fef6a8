"""How bytes arrive: pipes, HTTP, RTP, SRT, DASH and transport streams."""
