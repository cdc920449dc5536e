"""JSON schemas in the subset that structured-output services accept."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic import BaseModel

Schema = Mapping[str, Any]

_BOUNDS = frozenset(
    {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
    | {"minLength", "maxLength", "minItems", "maxItems", "uniqueItems"}
)


@lru_cache(maxsize=256)
def strict_schema(shape: "type[BaseModel]") -> Schema:
    """The schema of a pydantic model, with every field required and no others allowed."""
    return _rewrite(shape.model_json_schema(), _strict)


def without_bounds(schema: Schema) -> Schema:
    """The schema less its counts and ranges, which some providers refuse."""
    return _rewrite(schema, lambda node: {k: v for k, v in node.items() if k not in _BOUNDS})


def label_schema(choices: tuple[str, ...]) -> Schema:
    """An object that holds one of the choices, since a schema's root must be an object."""
    return _strict({"type": "object", "properties": {"label": {"type": "string", "enum": choices}}})


def _strict(node: Schema) -> dict[str, Any]:
    # Titles and docstrings are left out: they cost tokens, and editing one would void the cache.
    kept = {k: v for k, v in node.items() if k not in ("title", "description", "default")}
    if "properties" in node:
        kept |= {"required": list(node["properties"]), "additionalProperties": False}
    return kept


def _rewrite(schema: Schema, change: Callable[[Schema], dict[str, Any]]) -> Schema:
    node = change(schema)
    for key in node.keys() & {"properties", "$defs"}:
        node[key] = {name: _rewrite(child, change) for name, child in node[key].items()}
    for key in node.keys() & {"anyOf", "prefixItems"}:
        node[key] = [_rewrite(child, change) for child in node[key]]
    if "items" in node:
        node["items"] = _rewrite(node["items"], change)
    return node
