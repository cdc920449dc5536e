"""Difficulty for questions that no model has answered yet."""
