"""Finding routines and job plans in history. `mining.py` reads as the summary."""
