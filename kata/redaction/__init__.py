"""Keeps secrets off the disk, and what is stored within bounds."""
