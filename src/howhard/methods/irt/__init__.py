"""Item response theory: difficulty and ability on one scale, from who got what right."""

from howhard.methods.irt.curves import probability
from howhard.methods.irt.simulation import Simulation, simulate
from howhard.methods.irt.verb import difficulties, measure, measure_responses

__all__ = [
    "Simulation",
    "difficulties",
    "measure",
    "measure_responses",
    "probability",
    "simulate",
]
