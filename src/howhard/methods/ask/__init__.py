"""A panel of models answers questions, and each reply is graded against the reference."""

from howhard.methods.ask.grading import Verdict, grade
from howhard.methods.ask.normalising import normalise
from howhard.methods.ask.panel import Answers, Panel, SolverSpec
from howhard.methods.ask.questions import Question, gradable
from howhard.methods.ask.replies import final_answer
from howhard.methods.ask.verb import ask

__all__ = [
    "Answers",
    "Panel",
    "Question",
    "SolverSpec",
    "Verdict",
    "ask",
    "final_answer",
    "gradable",
    "grade",
    "normalise",
]
