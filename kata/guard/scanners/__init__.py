"""What `scan` looks for in a text. Each scanner gives weighted signals."""
