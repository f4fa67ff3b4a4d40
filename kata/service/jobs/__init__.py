"""Scheduled jobs: proposing a kata for each, taking its ticks, and showing what that saves."""
