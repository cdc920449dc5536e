"""Fetch an encoder's files, with errors that say what to do."""

from collections.abc import Iterator
from contextlib import contextmanager

from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError

from howhard.errors import InputError
from howhard.models.encoders.base import EncoderUnavailable


@contextmanager
def downloading(repo: str) -> Iterator[None]:
    """Turn a failure to fetch or open the files of `repo` into a one-line error."""
    try:
        yield
    except LocalEntryNotFoundError:
        raise EncoderUnavailable(
            f"The encoder {repo} is not on this machine, and Hugging Face did not send it. "
            "Run once with a connection, or choose another with --encoder."
        ) from None
    except (OSError, HFValidationError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"Cannot load the encoder {repo}; check its name. {reason}") from None
