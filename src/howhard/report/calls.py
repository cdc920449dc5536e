"""Model calls in sentences: what a run used, and what a dry run would need."""

from collections.abc import Mapping
from typing import Any


def usage(used: Mapping[str, Any] | None) -> list[str]:
    """What the run's model calls came to."""
    return [f"Model calls: {used}"] if used else []


def plan(needed: Mapping[str, Any]) -> list[str]:
    """What the command would need."""
    return [f"Dry run: {needed}"]
