"""Drafts skills and facts, carries out the owner's decisions on them, and keeps katas useful."""
