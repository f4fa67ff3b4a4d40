"""A kata's versions and states, and what moves it between them."""
