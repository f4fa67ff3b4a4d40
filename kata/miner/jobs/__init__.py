"""A scheduled job: the plan that its ticks follow, and when a kata may answer for the model."""
