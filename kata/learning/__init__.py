"""What history teaches besides katas: hints, search, skill drafts, facts and repairs. No model."""
