"""Learns skills, facts, repairs and hints from history, and searches it. It calls no model."""
