"""What the third migration changes for this topic."""

STATEMENTS: tuple[str, ...] = ()
