"""Skill drafts and facts, and the owner's word on each."""
