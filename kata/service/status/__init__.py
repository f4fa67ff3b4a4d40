"""Gathers what the commands and the dashboard show, as plain JSON."""
