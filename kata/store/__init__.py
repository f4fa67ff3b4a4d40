"""One SQLite file for each Hermes profile. `database` opens it; the other modules query it."""
