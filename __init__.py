"""Kata as a directory plugin: Hermes imports this folder and calls `register`."""

from .kata import register

__all__ = ["register"]
