import pytest

from benchmarks.edit_world import World


@pytest.fixture(scope="package")
def world():
    return World(effect=2.0, n_solvers=4)


@pytest.fixture(scope="package")
def edited(world):
    return world.edit()
