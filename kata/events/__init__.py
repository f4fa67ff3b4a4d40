"""The one reading of a call and of its result."""
