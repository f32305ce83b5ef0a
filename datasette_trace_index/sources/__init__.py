"""Files to Records: finding traces, telling whose they are, and framing their bytes."""
