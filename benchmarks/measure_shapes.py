"""The simulated pools on which `measure` is judged."""

from dataclasses import dataclass

import numpy as np

from howhard.methods.irt import Simulation, simulate


@dataclass(frozen=True)
class Shape:
    """Abilities and difficulties have a standard deviation of 1.5 logits, and log slopes of 0.3.

    Bimodal abilities lie in two clusters, at -2.5 and 2.5 with a standard deviation of 0.7.
    """

    models: int
    items: int
    irt: str = "rasch"
    missing: float = 0.0
    bimodal: bool = False

    @property
    def title(self) -> str:
        return (
            f"{self.models:,} x {self.items:,}"
            + ", 2PL" * (self.irt == "2pl")
            + f", {self.missing:.0%} missing" * bool(self.missing)
            + ", bimodal" * self.bimodal
        )

    def draw(self, seed: int) -> Simulation:
        models = self.models
        if self.bimodal:
            rng = np.random.default_rng([seed, 1])
            models = rng.normal(rng.choice([-2.5, 2.5], models), 0.7)
        slope_sd = 0.3 * (self.irt == "2pl")
        return simulate(models, self.items, slope_sd=slope_sd, missing=self.missing, seed=seed)


SHAPES = {
    "complete": Shape(5000, 1319),
    "wide": Shape(100, 14_000),
    "missing": Shape(5000, 1319, missing=0.7),
    "2pl": Shape(5000, 1319, "2pl"),
    "bimodal": Shape(5000, 1319, bimodal=True),
    "bimodal-wide": Shape(100, 14_000, bimodal=True),
    "bimodal-2pl": Shape(5000, 1319, "2pl", bimodal=True),
    "bimodal-100": Shape(2000, 100, bimodal=True),
    "bimodal-30": Shape(2000, 30, bimodal=True),
    "small": Shape(200, 500),
    "small-2pl": Shape(200, 500, "2pl"),
    "team": Shape(12, 1319),
    "short": Shape(1000, 5),
    "sparse": Shape(2000, 2000, missing=0.99),
}
