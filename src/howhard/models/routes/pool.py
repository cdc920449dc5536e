"""Make calls on several threads, and hand their outcomes to the calling thread."""

import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue

from howhard.errors import HowhardError
from howhard.models.request import Failure, Reply, Request
from howhard.models.routes import Receiver

# None stands for a call that was given up because the run is stopping.
Call = Callable[[Request], Reply | Failure | None]


def call_concurrently(
    call: Call, requests: Sequence[Request], workers: int, receive: Receiver, stop: threading.Event
) -> None:
    """Keep ``workers`` calls in flight, and set ``stop`` at the first error.

    A call starts only once an earlier one has been received, so a killed process loses at most
    ``workers`` replies. After an error, the calls in flight are still received: they are paid for.
    The threads are daemons, unlike an executor's, so that Ctrl-C need not wait for a slow server.
    """
    todo: SimpleQueue[Request | None] = SimpleQueue()
    done: SimpleQueue[tuple[Request, Reply | Failure | Exception | None]] = SimpleQueue()

    def work() -> None:
        while request := todo.get():
            try:
                done.put((request, call(request)))
            except Exception as error:
                done.put((request, error))

    workers = in_flight = min(workers, len(requests))
    upcoming = iter(requests)
    for _ in range(workers):
        todo.put(next(upcoming))
        threading.Thread(target=work, daemon=True).start()
    errors: list[Exception] = []
    try:
        while in_flight:
            request, outcome = done.get()
            try:
                if isinstance(outcome, Exception):
                    errors.append(outcome)
                elif outcome:
                    receive(request, outcome)
            except HowhardError as error:
                errors.append(error)
            if errors:
                stop.set()
            if not stop.is_set() and (following := next(upcoming, None)):
                todo.put(following)
            else:
                in_flight -= 1
    finally:
        stop.set()
        for _ in range(workers):
            todo.put(None)
    if errors:
        raise errors[0]
