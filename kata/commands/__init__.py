"""One grammar for `/kata` and `hermes kata`, with a module for each group of verbs."""
