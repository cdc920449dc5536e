"""The errors howhard raises on purpose. Each message names the place and the cure."""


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
