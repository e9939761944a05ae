"""Puts OpenEnv's application together for one composition."""

from functools import partial

from fastapi import Request
from fastapi.responses import JSONResponse
from openenv.core.env_server import ConcurrencyConfig, create_fastapi_app
from pydantic import ValidationError

from .._composition import Composition
from .._domains import domain_modules
from .._errors import InputError
from .asgi import Application
from .guard import Guard
from .limits import Limits
from .offer import Offer
from .redaction import Redaction
from .session import Session


def _offer_of(composition: Composition) -> Offer:
    offers = (serving.offer_of(composition) for serving in domain_modules("serving"))
    return next(filter(None, offers), None) or Offer(composition, Redaction())


def _refusal(request: Request, error: Exception) -> JSONResponse:
    detail = [{"type": "value_error", "loc": ["body"], "msg": str(error), "input": None}]
    return JSONResponse({"detail": detail}, 422)


def application(composition: Composition, limits: Limits, token: str | None) -> Application:
    offer = _offer_of(composition)
    app = create_fastapi_app(
        partial(Session, offer),
        offer.action_model,
        offer.observation_model,
        # This timeout frees MCP sessions that have no socket. The guard closes idle sockets first.
        concurrency_config=ConcurrencyConfig(
            max_concurrent_envs=limits.connections, session_timeout=2 * limits.idle_seconds
        ),
        env_name=offer.name,
        mode="simulation",
    )
    for bad_input in (InputError, ValidationError):
        app.add_exception_handler(bad_input, _refusal)
    offer.add_routes(app)
    return Guard(app, limits, token)
