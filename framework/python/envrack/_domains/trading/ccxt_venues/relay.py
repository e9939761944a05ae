"""What plugins/exchanges/venues/ccxt/bridge.cpp calls. Each answer is one JSON object.

It has `send` or `wait`, which is a request to the core, which then calls `resume`. Or it ends the
task, with `result` or with `fault`, `message` and `advice`. Any may have `pause` and `notices`.
"""

import gc
import json
from decimal import Decimal
from importlib import import_module
from typing import Any

from ...._errors import InputError
from ...._helper import need
from .channel import CoreChannel, Message
from .faults import Declined, Fault, Trouble

# The venues that may be traded, and the modules that know them.
KNOWN = {"binance": "binance", "binanceusdm": "binance"}
KNOWN |= {name: name for name in ("bitget", "bybit", "okx")}

_channel = CoreChannel()
_worker: Any = None  # A MarketData or an Account. One process serves one component.


def begin(*, component: Message, task: str, arguments: Message) -> list[str]:
    """`component` comes with every task, since any of them may be a new process's first."""
    global _worker
    _worker = _worker or _make_worker(**component)
    return _answer(_channel.begin(lambda: _perform(task, arguments)))


def resume(text: bytes = b"", **outcome: Any) -> list[str]:
    return _answer(_channel.resume(outcome | {"text": text.decode(errors="replace")}))


def _make_worker(venue: str, symbols: list[str], account: Message | None = None) -> Any:
    gc.disable()  # Looking for garbage would take a third of the time of this import.
    ccxt = need("ccxt", "the exchange ccxt" if account else "the source ccxt_bars", "ccxt")
    gc.freeze()
    gc.enable()
    from .link import Link, nearest
    from .market_data import MarketData

    if venue not in ccxt.exchanges:
        raise InputError(f"CCXT has no venue {venue!r}{nearest(venue, ccxt.exchanges)}")
    if venue not in KNOWN:
        return MarketData(Link(_channel, venue, symbols))
    module = import_module(f"{__package__}.{KNOWN[venue]}")
    link = module.VenueLink(_channel, venue, symbols)
    return module.VenueAccount(link, **account) if account else MarketData(link)


def _perform(task: str, arguments: Message) -> Message:
    import ccxt

    _worker.link.has_posted = False
    fault: Fault
    try:
        return {"result": getattr(_worker, task)(**arguments)}
    except InputError as error:
        return {"fault": "Refusal", "message": str(error), "advice": ""}
    except Fault as error:
        fault = error
    except (ccxt.NotSupported, ccxt.ArgumentsRequired, ccxt.BadRequest, ccxt.InvalidOrder) as error:
        # CCXT's own objection proves something only until a request has gone out.
        fault = (Trouble if _worker.link.has_posted else Declined)(f"CCXT says: {error}")
    except Exception as error:
        fault = Trouble(f"the reply cannot be understood ({type(error).__name__}: {error})")
    return {"fault": type(fault).__name__, "message": str(fault), "advice": fault.advice}


def _plain(value: Decimal) -> str:
    return f"{value:f}"


def _answer(message: Message) -> list[str]:
    link = _worker.link
    message |= {"pause": link.pause, "notices": link.notices}
    link.pause, link.notices = 0, []
    return [json.dumps(message, default=_plain)]
