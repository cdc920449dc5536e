import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from benchmarks.common import DATA
from howhard.cli import main

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def _private_settings(tmp_path_factory):
    """No test, nor any wider fixture, sees the user's keys or cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOWHARD_CACHE", str(tmp_path_factory.mktemp("cache")))
        for name in [name for name in os.environ if name.endswith("_API_KEY")]:
            patch.delenv(name)
        yield


@pytest.fixture(autouse=True)
def _empty_cache(_private_settings, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HOWHARD_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def shared_data() -> Path:
    if not DATA.is_dir():
        pytest.skip("the real data sets are absent; set HOWHARD_DATA to their folder")
    return DATA


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run `howhard ARGUMENTS...` in an empty folder. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)

    return run
