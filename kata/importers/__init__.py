"""Reads history that Kata did not record: Hermes's own database, exports and chat logs."""
