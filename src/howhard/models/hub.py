"""Find a Hugging Face model, and say exactly which version of it is on this machine."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from howhard.errors import HowhardError, InputError, MissingExtraError
from howhard.models.request import digest

_CONFIG = "config.json"


@dataclass(frozen=True)
class HubModel:
    """A repository at one commit, or a local folder, for which ``revision`` is None."""

    repo: str
    revision: str | None
    identity: str

    @classmethod
    def find(cls, repo: str, unreachable: type[HowhardError] = HowhardError) -> "HubModel":
        """Use the copy on this machine if there is one, so that reruns need no connection."""
        folder = Path(repo)
        if (folder / _CONFIG).is_file():
            stats = {path.name: path.stat() for path in sorted(folder.iterdir()) if path.is_file()}
            state = digest({name: (each.st_size, each.st_mtime_ns) for name, each in stats.items()})
            return cls(repo, None, f"hf/{folder.resolve()}@{state}")

        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        with fetching(repo, unreachable):
            cached = try_to_load_from_cache(repo, _CONFIG)
            config = cached if isinstance(cached, str) else hf_hub_download(repo, _CONFIG)
        revision = Path(config).parent.name
        return cls(repo, revision, f"hf/{repo}@{revision}")

    @property
    def pinned(self) -> dict[str, Any]:
        """Keywords for ``from_pretrained``: this version, and none of the repository's code."""
        return {"revision": self.revision, "trust_remote_code": False}

    def settings(self, name: str) -> dict[str, Any]:
        """The content of a JSON file that the model may lack."""
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError

        path = Path(self.repo, name)
        with fetching(self.repo):
            if self.revision:
                with suppress(EntryNotFoundError):
                    path = Path(hf_hub_download(self.repo, name, revision=self.revision))
            return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def require_local(feature: str, *more: str) -> None:
    """Refuse a feature if PyTorch, transformers or `more` packages of the extra are missing."""
    if not all(map(find_spec, ("torch", "transformers", *more))):
        raise MissingExtraError(feature, "local")


@contextmanager
def fetching(repo: str, unreachable: type[HowhardError] = HowhardError) -> Iterator[None]:
    """Turn a failure to fetch or open the files of ``repo`` into a one-line error."""
    from huggingface_hub.errors import LocalEntryNotFoundError

    try:
        yield
    except LocalEntryNotFoundError:
        raise unreachable(
            f"hf/{repo} is not on this machine, and Hugging Face did not send it. "
            "Check the name, and run once with a connection."
        ) from None
    except (OSError, ValueError) as error:
        reason = " ".join(str(error).split())[:300]
        raise InputError(
            f"Cannot load hf/{repo}. Name a model with safetensors weights. {reason}"
        ) from None


@contextmanager
def quietly() -> Iterator[None]:
    """Hide the notes of transformers' loader, and its bars unless a person is watching."""
    from transformers import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if not sys.stderr.isatty():
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def accelerator() -> Any:
    """The GPU or other accelerator that PyTorch can use, or None."""
    import torch

    return torch.accelerator.current_accelerator(check_available=True)
