"""The bundled example: 300 questions, and small open models' answers to them."""

from howhard.methods.demo.verb import QUESTIONS, RESPONSES, demo

__all__ = ["QUESTIONS", "RESPONSES", "demo"]
