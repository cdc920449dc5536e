"""Measure, explain, predict and audit the difficulty of questions."""

__version__ = "0.1.0"
