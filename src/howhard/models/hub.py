"""Find a Hugging Face model, and say exactly which version of it is on this machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from howhard.errors import HowhardError, InputError
from howhard.models.request import digest

_CONFIG = "config.json"


@dataclass(frozen=True)
class HubModel:
    """A repository at one commit, or a local folder, for which ``revision`` is None."""

    repo: str
    revision: str | None
    identity: str

    @classmethod
    def find(cls, repo: str) -> "HubModel":
        """Use the copy on this machine if there is one, so that reruns need no connection."""
        folder = Path(repo)
        if (folder / _CONFIG).is_file():
            stats = {path.name: path.stat() for path in sorted(folder.iterdir()) if path.is_file()}
            state = digest({name: (each.st_size, each.st_mtime_ns) for name, each in stats.items()})
            return cls(repo, None, f"hf/{folder.resolve()}@{state}")

        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        with fetching(repo):
            cached = try_to_load_from_cache(repo, _CONFIG)
            config = cached if isinstance(cached, str) else hf_hub_download(repo, _CONFIG)
        revision = Path(config).parent.name
        return cls(repo, revision, f"hf/{repo}@{revision}")


@contextmanager
def fetching(repo: str) -> Iterator[None]:
    """Turn a failure to fetch or open the files of ``repo`` into a one-line error."""
    from huggingface_hub.errors import LocalEntryNotFoundError

    try:
        yield
    except LocalEntryNotFoundError:
        raise HowhardError(
            f"hf/{repo} is not on this machine, and Hugging Face could not be reached. "
            "Check the name, and run once with a connection."
        ) from None
    except (OSError, ValueError) as error:
        reason = " ".join(str(error).split())[:300]
        raise InputError(
            f"Cannot load hf/{repo}. Name a language model with safetensors weights. {reason}"
        ) from None
