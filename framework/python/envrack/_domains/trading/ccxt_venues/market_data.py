"""The tasks of the source `ccxt_bars`. Times are the venue's, in milliseconds."""

from typing import Any

from ...._errors import InputError
from .link import Link, Market, Rows
from .replies import milliseconds


class MarketData:
    def __init__(self, link: Link) -> None:
        self.link, self.exchange = link, link.exchange

    def clock(self) -> int:
        return self.link.read_clock()

    def offer_bars(self, period: int) -> str:
        """CCXT's name for the period. Months and years have no fixed length, and are left out."""
        if not self.exchange.has.get("fetchOHLCV"):
            raise InputError(f"CCXT has no bars for {self.link.venue}")
        names = [
            it for it in self.exchange.timeframes or {} if it[-1] in "smhdw" and it[:-1].isdigit()
        ]
        for name in names:
            if self.exchange.parse_timeframe(name) * 1000 == period:
                self.link.timeframe = name
                return str(name)
        raise InputError(
            f"{self.link.venue} has bars of {', '.join(names)}; take one of those as `period`, "
            "and set env.execute_on for longer ones"
        )

    def offer_rates(self) -> None:
        if not self.exchange.has.get("fetchFundingRateHistory"):
            raise InputError(f"CCXT has no funding rates for {self.link.venue}")

    def bars(self, symbol: str, period: int, since: int, until: int) -> dict[str, Any]:
        """A page of bars from `since`, and where the next starts, or 0. An empty page is a gap."""
        self.link.ensure_clock()
        market = self.link.markets[symbol]
        # Venues differ in whether a span has its ends, so it is a bar longer at each.
        span = max(self.link.candles_a_page(market, period) - 3, 2) * period
        end = min(since + span, until)
        page = earlier = self._candles(market, period, since, end)
        # A venue that cuts a page short may keep its newest bars.
        while self.link.candles_take_until and earlier and page[0][0] - since >= period:
            first = page[0][0]
            earlier = [bar for bar in self._candles(market, period, since, first) if bar[0] < first]
            page = earlier + page
        if page:
            following = page[-1][0] + 1
            return {"rows": page, "next": following if following + 2 * period <= until + 1 else 0}
        following = end - period
        if following < (market.get("created") or 0) - span < until - span:
            following = market["created"] - span
        return {"rows": [], "next": following if end < until else 0}

    def rates(self, symbol: str, since: int, until: int, token: int) -> dict[str, Any]:
        self.link.ensure_clock()
        market = self.link.markets[symbol]
        if not market["swap"]:
            raise InputError(f"{symbol} is no perpetual, such as BTC/USDT:USDT, and has no funding")
        page, following = self.link.rates(market, since, until, token)
        return {"rows": page, "next": following}

    def _candles(self, market: Market, period: int, since: int, until: int) -> Rows:
        found = self.exchange.fetch_ohlcv(
            market["symbol"],
            self.offer_bars(period),
            max(since - period, 1),
            self.link.candles_a_page(market, period),
            {"until": until} if self.link.candles_take_until else {},
        )
        page = [[milliseconds(bar[0]), *map(float, bar[1:6])] for bar in found]
        return [bar for bar in page if bar[0] >= since]
