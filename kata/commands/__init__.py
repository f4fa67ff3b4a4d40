"""Gives `/kata` and `hermes kata` one grammar, with a module for each group of verbs."""
