"""The ways to reach a model: a server, this process, batch files, or the user's own object."""

from collections.abc import Callable, Sequence

from howhard.models.budget import Budget
from howhard.models.request import Failure, Reply, Request

Receiver = Callable[[Request, Reply | Failure], None]


class Route:
    """What the caller needs from every kind of model.

    Attributes
    ----------
    name
        The model, as the user named it.
    identity
        Whatever decides its replies, for the cache; None keeps them off the disk.
    repeatable
        Whether an equal request always gets an equal reply.
    max_attempts
        A limit on every prompt's attempts.
    """

    name: str
    identity: str | None
    repeatable = False
    max_attempts = 20

    def check_key(self) -> None:
        """Refuse to start if a key is needed and there is none."""

    def send(self, requests: Sequence[Request], budget: Budget, receive: Receiver) -> None:
        """Make the calls, and pass each outcome to ``receive``, on this thread, as it comes."""
        raise NotImplementedError

    def delivered(self, request: Request, budget: Budget) -> Reply | Failure | None:
        """The outcome of a call that was made outside this process, if there is one."""
        return None
