"""Test hypotheses about difficulty by rewriting questions, with a paraphrase as the control."""

from howhard.methods.edit.verb import edit

__all__ = ["edit"]
