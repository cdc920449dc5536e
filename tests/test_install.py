"""howhard as a user installs it: from a wheel or a git URL, with the core's packages alone."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, cwd, status=0):
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", "PYTHONIOENCODING": "cp1252"}
    environment.pop("PYTHONPATH", None)
    done = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, encoding="cp1252", errors="replace"
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    """The scripts of a new environment, in which a wheel of this checkout is installed."""
    folder = tmp_path_factory.mktemp("installed")
    venv.create(folder / "env", with_pip=True)
    scripts = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", ROOT, cwd=folder)
    run(scripts / "pip", "install", "-q", "--no-compile", *folder.glob("*.whl"), cwd=folder)
    return scripts


def test_the_wheel_runs_the_demo_offline(scripts, tmp_path):
    assert "Report:" in run(scripts / "howhard", "demo", cwd=tmp_path)
    assert (tmp_path / "howhard-demo/report.html").stat().st_size > 100_000


def test_the_core_has_no_pytorch_and_names_the_extra(scripts, tmp_path):
    assert "torch" not in run(scripts / "pip", "freeze", cwd=tmp_path)
    rate = ["rate", ROOT / "examples/ratings.csv", "--scale", "cefr", "--model", "hf/some/model"]
    message = run(scripts / "howhard", *rate, cwd=tmp_path, status=2)
    assert 'pip install ".[local]"' in message
    assert "Traceback" not in message


@pytest.mark.skipif(not (shutil.which("git") and (ROOT / ".git").exists()), reason="no git clone")
def test_a_git_url_runs_the_demo(scripts, tmp_path):
    again = ["install", "-q", "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}"]
    run(scripts / "pip", *again, cwd=tmp_path)
    assert "Report:" in run(scripts / "howhard", "demo", cwd=tmp_path)


def test_file_names_are_safe_on_windows():
    folders = ["src", "tests", "docs", "examples", "benchmarks"]
    paths = [path.relative_to(ROOT) for name in folders for path in (ROOT / name).rglob("*")]
    assert [path for path in paths if set(path.name) & set('<>:"|?*\\')] == []
    assert len({str(path).lower() for path in paths}) == len(paths)
    assert max(len(str(path)) for path in paths) < 180
