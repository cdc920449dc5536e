"""The bundled example: 300 questions, and small open models' answers to them."""

from pathlib import Path

from howhard.data.runs import Run

QUESTIONS = Path(__file__).with_name("questions.csv")
RESPONSES = Path(__file__).with_name("responses.csv")
