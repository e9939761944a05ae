"""The manifest's section `serve`, for any env: one with no account may show prices too."""

from ..._composition import Composition
from ..._serve.offer import Offer
from .redaction import MarketRedaction, hidden_by


def offer_of(composition: Composition) -> Offer | None:
    if "serve" not in composition.description["manifest"]:
        return None
    return Offer(composition, MarketRedaction(composition, hidden_by(composition), env_hides=False))
