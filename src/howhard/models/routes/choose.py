"""From a model's name to its route."""

from howhard.errors import InputError
from howhard.models.providers import PROVIDERS, find_endpoint
from howhard.models.request import ModelSpec
from howhard.models.routes import Route
from howhard.models.routes.batch import BatchFolder, BatchRoute
from howhard.models.routes.local import LocalRoute
from howhard.models.routes.own import OwnRoute


def choose_route(model: ModelSpec, concurrency: int | None, batches: BatchFolder) -> Route:
    """The route for a model. Nothing is loaded or contacted until a call is made."""
    if not isinstance(model, str):
        return OwnRoute(model, concurrency)
    if endpoint := find_endpoint(model):
        from howhard.models.routes.server import ServerRoute

        return ServerRoute(model, endpoint, concurrency)
    prefix, _, name = model.partition("/")
    if prefix == "batch" and name:
        return BatchRoute(name, batches)
    if prefix == "hf" and name:
        return LocalRoute(name, concurrency)
    forms = ", ".join(f"{provider}/NAME" for provider in (*PROVIDERS, "hf", "batch"))
    raise InputError(f"{model!r} is not a model name. Write {forms} or NAME@URL.")
