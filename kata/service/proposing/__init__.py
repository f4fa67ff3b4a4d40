"""Mining when it is due, and what becomes of each finding."""
