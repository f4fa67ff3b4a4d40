"""A job's rule: reading results against it, judging a tick, and learning what the model passed."""
