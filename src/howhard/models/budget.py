"""Count calls and tokens, and hold them to the user's cap."""

import threading
from dataclasses import dataclass

from howhard.errors import HowhardError
from howhard.models.request import Failure, Reply


@dataclass
class Usage:
    """What one command asked of its models. Tokens are those of `calls`, not of cached replies."""

    calls: int = 0
    cached: int = 0
    unusable: int = 0
    missing: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Budget:
    """Every call, retries included, is taken from here before it is made."""

    def __init__(self, max_calls: int | None) -> None:
        self.usage = Usage()
        self._max_calls = max_calls
        self._lock = threading.Lock()

    def affordable(self, calls: int) -> int:
        """How many of so many calls the cap still allows."""
        if self._max_calls is None:
            return calls
        return max(0, min(calls, self._max_calls - self.usage.calls))

    def spend(self, calls: int = 1) -> None:
        """Count calls that are about to be made, or stop if they would pass the cap."""
        with self._lock:
            if self.affordable(calls) < calls:
                batch = f", since the next batch takes {calls:,}" * (calls > 1)
                raise HowhardError(
                    f"Stopped at --max-calls {self._max_calls} with {self.usage.calls:,} made"
                    f"{batch}. Replies so far are cached: run again with a higher cap to go on. "
                    "--dry-run shows how many calls are left."
                )
            self.usage.calls += calls

    def count_tokens(self, outcome: Reply | Failure) -> None:
        """Add the tokens of a call that was made."""
        with self._lock:
            self.usage.input_tokens += outcome.input_tokens
            self.usage.output_tokens += outcome.output_tokens
