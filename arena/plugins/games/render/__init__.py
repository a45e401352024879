"""Drawing positions as text and SVG."""
