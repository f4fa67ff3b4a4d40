"""Keeping secrets off the disk, and what is kept within bounds."""
