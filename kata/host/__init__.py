"""The only code that imports Hermes. It asks what a host can do, never which version it is."""
