"""The frozen values that every layer shares: what was recorded, what a kata is, how a run went."""
