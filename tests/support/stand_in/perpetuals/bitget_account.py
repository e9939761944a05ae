"""Bitget's signatures, errors, market data and account. bitget.py names the documents."""

from ..venue import KEY, Answer
from .account import Refusal
from .face import DAY, PASSWORD, Face, signature_of, text

BARS = {f"{it}m": it * 60 for it in (1, 3, 5, 15, 30)} | {f"{it}H": it * 3600 for it in (1, 2, 4)}
BARS |= {"6Hutc": 21600, "12Hutc": 43200, "1Dutc": 86400}
RECENT_DAYS = {60: 30, 180: 30, 300: 30, 900: 52, 1800: 62, 3600: 83, 7200: 120, 14400: 240}
MARGIN_MODES = {"crossed": "cross", "isolated": "isolated"}
ERRORS = {
    "rate": ("429", "Too Many Requests", 429),
    "reduce_only": ("22002", "No position to close"),
    "key": ("40006", "Invalid ACCESS_KEY"),
    "time": ("40008", "Request timestamp expired"),
    "signature": ("40009", "sign signature error"),
    "password": ("40012", "apikey/password is incorrect"),
    "parameter": ("40017", "Parameter verification failed"),
    "symbol": ("40034", "Parameter symbol does not exist"),
    "classic": ("40084", "You are in Classic Account mode, and cannot use the Unified Account API"),
    "environment": ("40099", "exchange environment is incorrect"),
    "no_order": ("40109", "The data of the order cannot be found, please confirm the order number"),
    "client_id": ("40304", "clientOid or clientOrderId length cannot greater than 50"),
    "path": ("40404", "Request URL NOT FOUND"),
    "window": ("40705", "The start and end time cannot exceed the longest span"),
    "margin": ("40762", "The order amount exceeds the balance"),
    "not_open": ("40768", "Order does not exist"),
    "position_mode": ("40774", "The order type must be that of the position mode."),
    "duplicate": ("40786", "Duplicate clientOid"),
    "leverage": ("40797", "Exceeded the maximum settable leverage"),
    "lot": ("40808", "Parameter verification exception size checkBDScale error"),
    "band": ("40815", "The order price is higher than the highest bid price"),
    "has_position": ("40920", "Position or order exists, the position mode cannot be switched"),
    "no_position": ("43023", "Insufficient position, can not set profit or stop loss"),
    "has_fallen": ("43034", "The trigger price should be less than the current market price"),
    "has_risen": ("43035", "The trigger price should be more than the current market price"),
    "least_value": ("45110", "less than the minimum amount 5 USDT"),
    "most": ("45112", "more than the maximum order quantity"),
    "tick": ("45115", "The price you enter should be a multiple of the tick"),
    "busy": ("45117", "Currently holding positions or orders, the margin mode cannot be adjusted"),
}


def places(step):
    return max(-step.normalize().as_tuple().exponent, 0)


def margin_mode(contract):
    return "crossed" if contract.margin_mode == "cross" else "isolated"


class BitgetAccount(Face):
    def reply(self, data, code="00000", message="success"):
        now = self.account.milliseconds()
        return {"code": code, "msg": message, "requestTime": now, "data": data}

    def error(self, code, message, status=400):
        return Answer(status, self.reply(None, code, message))

    def check_signature(self, request):
        headers = request.headers
        if headers.get("access-key") != KEY:
            raise Refusal("key")
        if headers.get("access-passphrase") != PASSWORD:
            raise Refusal("password")
        if (headers.get("paptrading") == "1") != self.test_account:
            raise Refusal("environment")
        stamp = headers.get("access-timestamp", "0")
        target = request.path + "?" * bool(request.query) + request.query
        wanted = signature_of(stamp + request.method + target + request.body, "base64")
        if headers.get("access-sign") != wanted:
            raise Refusal("signature")
        self.check_age(int(stamp), 30_000, 30_000)

    def of_product(self, route):
        def checked(given):
            if given["productType"].upper() == "USDT-FUTURES":
                return route(given)
            if route == self.instruments:
                return []
            raise Refusal("parameter", "productType")

        return checked

    def unified_settings(self, given):
        raise Refusal("classic")

    def fee_rates(self):
        account = self.account
        return {"makerFeeRate": text(account.maker_fee), "takerFeeRate": text(account.taker_fee)}

    def instruments(self, given):
        return [
            {"symbol": self.symbol(it), "baseCoin": it.coin, "quoteCoin": "USDT"}
            | {"supportMarginCoins": ["USDT"], "symbolType": "perpetual", "symbolStatus": "normal"}
            | {"minTradeNum": text(it.lot), "sizeMultiplier": text(it.lot)}
            | {"volumePlace": str(places(it.lot)), "pricePlace": str(places(it.tick))}
            | {"priceEndStep": text(it.tick.scaleb(places(it.tick)))}
            | {"minTradeUSDT": text(it.least_value), "fundInterval": str(it.funding_hours)}
            | {"minLever": "1", "maxLever": text(it.most_leverage), "deliveryTime": ""}
            | dict.fromkeys(["buyLimitPriceRatio", "sellLimitPriceRatio"], text(it.band))
            | {"makerFeeRate": "0.0002", "takerFeeRate": "0.0006"}  # Not this account's own.
            for it in self.contracts(given.get("symbol"))
        ]

    def bars(self, given):
        """The history has only closed bars, and the other only recent ones."""
        contract, period = self.contract(given["symbol"]), given.choice("granularity", BARS)
        is_recent = "history" not in self.request.path
        first, last = given.whole("startTime"), given.whole("endTime")
        first, last = self.span(first, last, 90) if first else (0, last or 10**14)
        if is_recent:
            first = max(first, self.account.milliseconds() - RECENT_DAYS.get(period, 360) * DAY)
        limit = given.limit(100, 1000 if is_recent else 200)
        bars = self.candles(contract, period, first, last - 1, limit, forming=is_recent)
        return [[str(it[0] * 1000), *map(text, it[1:]), text(it[4] * it[5])] for it in bars]

    def tickers(self, given):
        return [
            {"symbol": self.symbol(it), "ts": str(self.account.milliseconds())}
            | dict.fromkeys(["lastPr", "markPrice", "indexPrice"], text(it.mark))
            | {"bidPr": text(it.touch(-1)), "askPr": text(it.touch(1))}
            | {"bidSz": "1000", "askSz": "1000", "fundingRate": text(it.funding_rate)}
            for it in self.contracts(given.get("symbol"))
        ]

    def depth(self, given):
        contract = self.contract(given["symbol"])
        bids, asks = ([[float(contract.touch(side)), 1000]] for side in (-1, 1))
        return {"bids": bids, "asks": asks, "ts": str(self.account.milliseconds())}

    def funding_rates(self, given):
        """By page, newest first. It takes no times."""
        size = min(given.limit(20, 100, "pageSize"), self.page)
        rates = self.contract(given["symbol"]).rates[::-1]
        return [
            {"symbol": given["symbol"], "fundingRate": text(rate), "fundingTime": str(due)}
            for due, rate, _ in rates[(given.whole("pageNo", 1) - 1) * size :][:size]
        ]

    def balance(self):
        account = self.account
        free = ["crossedMaxAvailable", "isolatedMaxAvailable", "maxTransferOut"]
        return (
            {"marginCoin": "USDT", "available": text(account.wallet), "assetMode": "single"}
            | {"locked": text(account.order_margin())}
            | {"unrealizedPL": text(account.total("open_profit"))}
            | dict.fromkeys(free, text(account.available()))
            | dict.fromkeys(["accountEquity", "usdtEquity"], text(account.equity()))
        )

    def margined(self, given):
        given.choice("marginCoin", ["USDT"])
        return self.contract(given["symbol"])

    def position_mode(self):
        return {"posMode": "hedge_mode" if self.account.hedged else "one_way_mode"}

    def settings(self, given):
        contract = self.margined(given)
        cross, isolated = (text(contract.leverages[it]) for it in MARGIN_MODES.values())
        return (
            self.balance()
            | self.position_mode()
            | {"marginMode": margin_mode(contract), "crossedMarginLeverage": cross}
            | {"isolatedLongLever": isolated, "isolatedShortLever": isolated}
        )

    def changed(self, contract):
        leverage = text(contract.leverage)
        return (
            {"symbol": self.symbol(contract), "marginCoin": "USDT"}
            | {"longLeverage": leverage, "shortLeverage": leverage}
            | {"crossMarginLeverage": text(contract.leverages["cross"])}
            | {"marginMode": margin_mode(contract)}
        )

    def set_leverage(self, given):
        """That of the margin mode in force."""
        contract = self.margined(given)
        leverage = self.checked_leverage(contract, given.number("leverage"))
        contract.leverages[contract.margin_mode] = leverage
        return self.changed(contract)

    def use_margin_mode(self, contract, given):
        mode = given.choice("marginMode", MARGIN_MODES)
        if mode != contract.margin_mode and self.is_busy(contract):
            raise Refusal("busy")
        contract.margin_mode = mode

    def set_margin_mode(self, given):
        contract = self.margined(given)
        if self.is_busy(contract):
            raise Refusal("busy")
        self.use_margin_mode(contract, given)
        return self.changed(contract)

    def set_position_mode(self, given):
        if self.is_busy(*self.contracts()):
            raise Refusal("has_position")
        self.account.hedged = given.choice("posMode", {"one_way_mode": False, "hedge_mode": True})
        return self.position_mode()

    def positions(self, given):
        contracts = [self.margined(given)] if "single" in self.request.path else self.contracts()
        return [
            {"symbol": self.symbol(it), "marginCoin": "USDT", "marginMode": margin_mode(it)}
            | self.position_mode()
            | {"holdSide": "long" if it.position > 0 else "short", "total": text(abs(it.position))}
            | {"available": text(abs(it.position)), "locked": "0", "leverage": text(it.leverage)}
            | {"marginSize": text(it.margin), "openPriceAvg": text(it.entry)}
            | {"unrealizedPL": text(it.open_profit), "markPrice": text(it.mark)}
            | {"liquidationPrice": text(self.account.liquidation_price(it))}
            | {"keepMarginRate": text(self.account.maintenance), "cTime": "1717200000000"}
            for it in contracts
            if it.position
        ]
