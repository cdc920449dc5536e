"""The errors howhard raises on purpose. Each message names the place and the cure."""

from collections.abc import Sequence


class HowhardError(Exception):
    """The job could not be finished."""

    exit_status = 1


class InputError(HowhardError, ValueError):
    """A file, table or option cannot be used as given."""

    exit_status = 2


class MissingExtraError(InputError):
    """A feature needs packages that the core install leaves out."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs the '{extra}' extra. "
            f'In a clone of howhard, run: pip install ".[{extra}]"'
        )


class WaitingForBatch(HowhardError):
    """Requests were written to a batch file, and the job goes on once their results are there."""

    exit_status = 3


def check_choice(option: str, value: object, choices: Sequence[str]) -> None:
    """Refuse an option's value unless it is one of `choices`."""
    if value not in choices:
        listed = f"{', '.join(choices[:-1])} or {choices[-1]}"
        raise InputError(f"{option} is {value!r}. Choose from {listed}.")


def check_count(option: str, value: int | None, least: int, most: int | None = None) -> None:
    """Refuse an option's value, if it was given, unless it is a whole number within bounds."""
    if value is not None and (value % 1 or value < least or (most is not None and value > most)):
        bounds = f"of {least} or more" if most is None else f"from {least} to {most:,}"
        raise InputError(f"{option} is {value!r}. Give a whole number {bounds}.")
