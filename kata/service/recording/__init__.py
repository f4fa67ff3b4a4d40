"""Bringing history in, live or from files; searching it; erasing it."""
