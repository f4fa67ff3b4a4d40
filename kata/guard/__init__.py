"""The chain that judges every step of a kata before it is issued, and its result after."""
