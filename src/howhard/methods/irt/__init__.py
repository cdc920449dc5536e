"""Item response theory: difficulty and ability on one scale, from who got what right."""

from howhard.methods.irt.calibration import Calibration, Measured
from howhard.methods.irt.curves import probability
from howhard.methods.irt.measure import measure
from howhard.methods.irt.simulate import Simulation, simulate

__all__ = ["Calibration", "Measured", "Simulation", "measure", "probability", "simulate"]
