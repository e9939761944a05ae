"""Bybit's signatures, errors, market data and account. bybit.py names the documents."""

from ..venue import KEY, Answer
from .account import Refusal
from .face import Face, signature_of, text

INTERVALS = {str(it): it * 60 for it in (1, 3, 5, 15, 30, 60, 120, 240, 360, 720)} | {"D": 86400}
MARGIN_MODES = {"REGULAR_MARGIN": "cross", "ISOLATED_MARGIN": "isolated"}
ERRORS = {
    "path": (10017, "Route not found.", 404),
    "key": (10003, "API key is invalid."),
    "signature": (10004, "Error sign, please check your signature generation algorithm."),
    "time": (10002, "The request time exceeds the time window range."),
    "rate": (10006, "Too many visits!"),
    "parameter": (10001, "Request parameter error:"),
    "window": (10001, "The time range between startTime and endTime cannot exceed 7 days."),
    "symbol": (10001, "params error: symbol invalid"),
    "client_id": (10001, "orderLinkId is invalid"),
    "lot": (10001, "Qty invalid"),
    "tick": (10001, "Price invalid"),
    "most": (10001, "The number of contracts exceeds maximum limit allowed"),
    "leverage": (10001, "leverage invalid"),
    "position_mode": (10001, "position idx not match position mode"),
    "no_order": (110001, "order not exists or too late to cancel"),
    "band": (110003, "Order price exceeds the allowable range."),
    "margin": (110007, "ab not enough for new order"),
    "too_many_stops": (110009, "The number of stop orders exceeds the maximum allowable limit"),
    "reduce_only": (110017, "Reduce-only rule not satisfied"),
    "has_position": (110024, "You have an existing position, so the mode cannot be switched."),
    "same_mode": (110025, "Position mode is not modified"),
    "has_orders": (110028, "You have existing open orders, so the mode cannot be switched."),
    "same_leverage": (110043, "leverage not modified"),
    "duplicate": (110072, "OrderLinkedID is duplicate"),
    "has_risen": (110092, "expect Rising, but trigger_price <= current"),
    "has_fallen": (110093, "expect Falling, but trigger_price >= current"),
    "least_value": (110094, "Order does not meet minimum order value"),
}


def side_of(signed):
    return "Buy" if signed > 0 else "Sell" if signed < 0 else ""


class BybitAccount(Face):
    def reply(self, result, code=0, message="OK"):
        envelope = {"retCode": code, "retMsg": message, "result": result, "retExtInfo": {}}
        return envelope | {"time": self.account.milliseconds()}

    def error(self, code, message, status=200):
        return Answer(status, self.reply({}, code, message))

    def throttled(self, status, seconds):
        answer = super().throttled(status, seconds)
        reset = self.account.milliseconds() + int(seconds * 1000)
        answer.headers |= {"X-Bapi-Limit-Status": 0, "X-Bapi-Limit-Reset-Timestamp": reset}
        return answer

    def check_signature(self, request):
        headers = request.headers
        if headers.get("x-bapi-api-key") != KEY:
            raise Refusal("key")
        stamp, window = headers.get("x-bapi-timestamp", "0"), headers.get("x-bapi-recv-window", "")
        payload = request.query if request.method == "GET" else request.body
        if headers.get("x-bapi-sign") != signature_of(stamp + KEY + window + payload):
            raise Refusal("signature")
        self.check_age(int(stamp), int(window or 5000), 1000)

    def linear(self, given):
        given.choice("category", ["linear"])
        return self.contract(given["symbol"])

    def paged(self, given, rows, show, usual, most):
        """Newest first. The cursor is not empty on the last page that has rows."""
        cursor = int(given.get("cursor") or 10**12)
        rows = [it for it in reversed(rows) if it.id < cursor]
        rows = rows[: min(given.limit(usual, most), self.page)]
        cursor = str(rows[-1].id) if rows else ""
        return {"category": "linear", "list": list(map(show, rows)), "nextPageCursor": cursor}

    def server_time(self, given):
        now = self.time()
        return {"timeSecond": str(now // 1000), "timeNano": str(now * 1_000_000)}

    def instruments(self, given):
        contracts = self.contracts(given.get("symbol"))
        is_listed = given["category"] == "linear" and given.get("status", "Trading") == "Trading"
        rows = [self.instrument(it) for it in contracts if is_listed]
        return {"category": given["category"], "list": rows, "nextPageCursor": ""}

    def instrument(self, contract):
        lot, tick, most = text(contract.lot), text(contract.tick), text(contract.most)
        return {
            "symbol": self.symbol(contract),
            "contractType": "LinearPerpetual",
            "status": "Trading",
            "baseCoin": contract.coin,
            "quoteCoin": "USDT",
            "settleCoin": "USDT",
            "launchTime": "1585526400000",
            "deliveryTime": "0",
            "fundingInterval": contract.funding_hours * 60,
            "leverageFilter": {"minLeverage": "1", "maxLeverage": text(contract.most_leverage)},
            "priceFilter": {"minPrice": tick, "maxPrice": "199999.8", "tickSize": tick},
            "lotSizeFilter": {"minOrderQty": lot, "qtyStep": lot, "maxOrderQty": most}
            | {"maxMktOrderQty": most, "minNotionalValue": text(contract.least_value)},
        }

    def kline(self, given):
        """With a start alone, the bars that follow it. Otherwise the newest."""
        first, last = given.whole("start", 0), given.whole("end", 10**14)
        newest = "end" in given or "start" not in given
        period, limit = given.choice("interval", INTERVALS), given.limit(200, 1000)
        bars = self.candles(self.linear(given), period, first, last, limit, newest)
        rows = [[str(it[0] * 1000), *map(text, it[1:]), text(it[4] * it[5])] for it in bars]
        return {"category": "linear", "symbol": given["symbol"], "list": rows[::-1]}

    def tickers(self, given):
        given.choice("category", ["linear"])
        rows = [
            {"symbol": self.symbol(it), "fundingRate": text(it.funding_rate)}
            | dict.fromkeys(["lastPrice", "markPrice", "indexPrice"], text(it.mark))
            | {"bid1Price": text(it.touch(-1)), "ask1Price": text(it.touch(1))}
            | {"bid1Size": "1000", "ask1Size": "1000"}
            for it in self.contracts(given.get("symbol"))
        ]
        return {"category": "linear", "list": rows}

    def order_book(self, given):
        contract = self.linear(given)
        bids, asks = ([[text(contract.touch(side)), "1000"]] for side in (-1, 1))
        return {"s": given["symbol"], "b": bids, "a": asks, "ts": self.account.milliseconds()}

    def funding_rates(self, given):
        if "startTime" in given and "endTime" not in given:
            raise Refusal("parameter", "endTime")
        first, last = given.whole("startTime", 0), given.whole("endTime", 10**14)
        rows = [
            {"symbol": given["symbol"], "fundingRate": text(rate), "fundingRateTimestamp": str(due)}
            for due, rate, _ in reversed(self.linear(given).rates)
            if first <= due <= last
        ]
        return {"category": "linear", "list": rows[: min(given.limit(200, 200), self.page)]}

    def account_info(self, given):
        mode = self.contracts()[0].margin_mode
        word = next(word for word, meaning in MARGIN_MODES.items() if meaning == mode)
        return {"unifiedMarginStatus": 5, "marginMode": word, "isMasterTrader": False}

    def balance(self, given):
        given.choice("accountType", ["UNIFIED"])
        account = self.account
        coin = {
            "coin": "USDT",
            "equity": text(account.equity()),
            "walletBalance": text(account.wallet),
            "unrealisedPnl": text(account.total("open_profit")),
            "totalPositionIM": text(account.total("margin")),
            "totalOrderIM": text(account.order_margin()),
            "availableToWithdraw": "",
        } | dict.fromkeys(["locked", "bonus", "borrowAmount", "accruedInterest"], "0")
        is_cross = self.contracts()[0].margin_mode == "cross"
        totals = {"totalEquity": coin["equity"], "totalWalletBalance": coin["walletBalance"]}
        totals["totalAvailableBalance"] = text(account.available()) if is_cross else ""
        return {"list": [{"accountType": "UNIFIED", "coin": [coin]} | totals]}

    def fee_rates(self, given):
        rates = {"takerFeeRate": text(self.account.taker_fee)}
        rates["makerFeeRate"] = text(self.account.maker_fee)
        contracts = self.contracts(given.get("symbol"))
        return {"list": [{"symbol": self.symbol(it)} | rates for it in contracts]}

    def set_margin_mode(self, given):
        for contract in self.contracts():
            contract.margin_mode = given.choice("setMarginMode", MARGIN_MODES)
        return {"reasons": []}

    def set_leverage(self, given):
        contract, leverage = self.linear(given), given.number("buyLeverage")
        if leverage != given.number("sellLeverage"):
            raise Refusal("parameter", "sellLeverage")
        if leverage == contract.leverage:
            raise Refusal("same_leverage")
        contract.leverage = self.checked_leverage(contract, leverage)
        return {}

    def set_position_mode(self, given):
        hedged = given.choice("mode", {0: False, 3: True})
        if hedged == self.account.hedged:
            raise Refusal("same_mode")
        if self.is_busy(*self.contracts()):
            raise Refusal("has_orders" if self.account.working else "has_position")
        self.account.hedged = hedged
        return {}

    def check_scope(self, given):
        given.choice("category", ["linear"])
        if not given.keys() & {"symbol", "settleCoin", "baseCoin", "orderId", "orderLinkId"}:
            raise Refusal("parameter", "symbol or settleCoin")

    def positions(self, given):
        self.check_scope(given)
        rows = [
            self.position(contract, index)
            for contract in self.contracts(given.get("symbol"))
            for index in ([1, 2] if self.account.hedged else [0])
            if contract.position or "symbol" in given
        ]
        return {"category": "linear", "list": rows, "nextPageCursor": ""}

    def position(self, contract, index):
        held = {
            "positionValue": abs(contract.cost),
            "unrealisedPnl": contract.open_profit,
            "positionIM": contract.margin,
            "positionMM": self.account.maintenance_of(contract),
            "liqPrice": self.account.liquidation_price(contract) or None,
        }
        return {name: text(it, "") if contract.position else "" for name, it in held.items()} | {
            "positionIdx": index,
            "symbol": self.symbol(contract),
            "side": side_of(contract.position),
            "size": text(abs(contract.position)),
            "avgPrice": text(contract.entry),
            "leverage": text(contract.leverage),
            "markPrice": text(contract.mark),
            "tradeMode": 0,  # Whatever the account's margin mode is.
            "positionStatus": "Normal",
            "bustPrice": "",
            "createdTime": "1676538056258",
            "updatedTime": str(self.account.milliseconds()),
        }
