"""Keeps secrets off the disk, and what is stored within bounds.

Start at `redact.py`. It masks what `by_name.py` and `by_place.py` find, and they weigh a name
with `names.py` and a value with `looks.py`.
"""
