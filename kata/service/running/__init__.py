"""Running a kata through the guard chain, with its trace on disk."""
