"""The expression language at work: reading, checking, rendering, matching and inferring it."""
