"""Measure, explain, predict and audit the difficulty of questions.

Each verb takes paths or frames and returns a `Result`. Verbs load on first use, which keeps
``import howhard`` and the command line's help quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from howhard.errors import HowhardError, InputError, WaitingForBatch
from howhard.version import __version__ as __version__

__all__ = [
    "HowhardError",
    "InputError",
    "LanguageModel",
    "Reply",
    "Request",
    "Result",
    "WaitingForBatch",
    "ask",
    "audit",
    "demo",
    "edit",
    "explain",
    "load",
    "measure",
    "predict",
    "rate",
]

VERBS = ("demo", "measure", "explain", "ask", "edit", "predict", "rate", "audit")

if TYPE_CHECKING:
    from howhard.methods.ask import ask as _ask
    from howhard.methods.audit import audit as _audit
    from howhard.methods.demo import demo as _demo
    from howhard.methods.edit import edit as _edit
    from howhard.methods.explain import explain as _explain
    from howhard.methods.irt import measure as _measure
    from howhard.methods.predict import predict as _predict
    from howhard.methods.rate import rate as _rate
    from howhard.models import LanguageModel, Reply, Request
    from howhard.result import Result, load, public

    ask = public(_ask)
    audit = public(_audit)
    demo = public(_demo)
    edit = public(_edit)
    explain = public(_explain)
    measure = public(_measure)
    predict = public(_predict)
    rate = public(_rate)
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'howhard' has no attribute {name!r}")
        if name in ("LanguageModel", "Reply", "Request"):
            return getattr(import_module("howhard.models"), name)
        result = import_module("howhard.result")
        if name not in VERBS:
            return getattr(result, name)
        package = "irt" if name == "measure" else name
        return result.public(getattr(import_module(f"howhard.methods.{package}"), name))

    def __dir__() -> list[str]:
        return __all__
