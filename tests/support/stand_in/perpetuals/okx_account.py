"""OKX's signatures, errors, market data and account. okx.py names the documents."""

from datetime import datetime

from ..venue import KEY, Answer
from .account import Refusal
from .face import DAY, PASSWORD, Face, signature_of, text

BARS = {f"{it}m": it * 60 for it in (1, 3, 5, 15, 30)} | {f"{it}H": it * 3600 for it in (1, 2, 4)}
BARS["1s"] = 1
BARS |= {"6Hutc": 21600, "12Hutc": 43200, "1Dutc": 86400}  # Without "utc" they open by UTC+8.
MARGIN_MODES = ["cross", "isolated"]
ERRORS = {
    "path": ("404", "Not Found", 404),
    "rate": ("50011", "Too Many Requests", 429),
    "expired": ("50036", "The expTime can't be earlier than the current system time."),
    "environment": ("50101", "APIKey does not match current environment.", 401),
    "time": ("50102", "Timestamp request expired", 401),
    "password": ("50105", "Request header OK-ACCESS-PASSPHRASE incorrect.", 401),
    "key": ("50111", "Invalid OK-ACCESS-KEY", 401),
    "signature": ("50113", "Invalid Sign", 401),
    "parameter": ("51000", "Parameter error:", 400),
    "client_id": ("51000", "Parameter clOrdId error", 400),
    "position_mode": ("51000", "Parameter posSide error", 400),
    "tick": ("51000", "Parameter px error", 400),
    "symbol": ("51001", "Instrument ID doesn't exist."),
    "band": ("51006", "Order price is not within the price limit."),
    "margin": ("51008", "Order failed. Insufficient USDT margin in account"),
    "account_mode": ("51010", "You can't complete this request under your current account mode."),
    "duplicate": ("51016", "Client order ID already exists."),
    "least_value": ("51020", "Your order should meet or exceed the minimum order amount."),
    "lot": ("51121", "Order quantity must be a multiple of the lot size."),
    "reduce_only": (
        "51169",
        "Order failed because you don't have any positions in this direction.",
    ),
    "beyond": ("51112", "Close order size exceeds available size for this position."),
    "no_reduce_only": ("51205", "Reduce Only is not available."),
    "most": ("51202", "Market order amount exceeds the maximum amount."),
    "has_risen": ("51278", "SL trigger price cannot be lower than the last price."),
    "has_fallen": ("51280", "SL trigger price cannot be higher than the last price."),
    "not_open": ("51400", "Order cancellation failed as it is filled, canceled or does not exist."),
    "no_order": ("51603", "Order does not exist"),
    "busy": ("59000", "Settings failed. Close any open positions or orders first."),
    "leverage": ("59102", "Leverage exceeds the maximum limit."),
}


class OkxAccount(Face):
    def reply(self, data):
        failed = [it.get("sCode", "0") != "0" for it in data if isinstance(it, dict)]
        if not any(failed):
            return {"code": "0", "msg": "", "data": data}
        code, message = ("1", "All operations failed") if all(failed) else ("2", "Partial success")
        return {"code": code, "msg": message, "data": data}

    def error(self, code, message, status=200):
        return Answer(status, {"code": code, "msg": message, "data": []})

    def failure(self, given, code, message):
        ids = {name: given.get(name, "") for name in ("ordId", "clOrdId", "algoId", "algoClOrdId")}
        return ids | {"sCode": code, "sMsg": message}

    def duplicate(self):
        return Answer(200, self.reply([self.failure({}, *ERRORS["duplicate"])]))

    def each(self, act):
        """What becomes of an order is in its own `sCode`, within a reply of 200."""

        def outcome(given):
            try:
                return act(given) | {"sCode": "0", "sMsg": ""}
            except Refusal as refusal:
                return self.failure(given, *self.explain(refusal)[:2])

        return lambda given: list(map(outcome, given if isinstance(given, list) else [given]))

    def check_signature(self, request):
        headers = request.headers
        if headers.get("ok-access-key") != KEY:
            raise Refusal("key")
        if headers.get("ok-access-passphrase") != PASSWORD:
            raise Refusal("password")
        if (headers.get("x-simulated-trading") == "1") != self.test_account:
            raise Refusal("environment")
        stamp = headers.get("ok-access-timestamp", "")
        target = request.path + "?" * bool(request.query) + request.query
        wanted = signature_of(stamp + request.method + target + request.body, "base64")
        if headers.get("ok-access-sign") != wanted:
            raise Refusal("signature")
        self.check_age(datetime.fromisoformat(stamp).timestamp() * 1000, 30_000, 30_000)
        if self.is_order(request) and int(headers.get("exptime", 10**14)) < self.time():
            raise Refusal("expired")

    def symbol(self, contract):
        return f"{contract.coin}-USDT-SWAP"

    def about(self, contract):
        return {"instType": "SWAP", "instId": self.symbol(contract)}

    def instruments(self, given):
        contracts = self.contracts(given.get("instId")) if given["instType"] == "SWAP" else []
        return [
            self.about(it)
            | dict.fromkeys(["uly", "instFamily"], f"{it.coin}-USDT")
            | dict.fromkeys(["baseCcy", "quoteCcy", "expTime", "stk", "optType"], "")
            | dict.fromkeys(["lotSz", "minSz"], text(it.lot / it.size))
            | dict.fromkeys(["maxLmtSz", "maxMktSz"], text(it.most / it.size))
            | {"ctVal": text(it.size), "ctMult": "1", "ctValCcy": it.coin, "ctType": "linear"}
            | {"settleCcy": "USDT", "tickSz": text(it.tick), "lever": text(it.most_leverage)}
            | {"state": "live", "listTime": "1573557408000"}
            for it in contracts
        ]

    def bars(self, given):
        """`after` asks for older bars and `before` for newer, and neither includes its own."""
        contract, period = self.contract(given["instId"]), given.choice("bar", BARS, "1m")
        first, last = given.whole("before", 0) + 1, given.whole("after", 10**14) - 1
        if "history" not in self.request.path:
            first = max(first, (self.account.next_start - 1439 * period) * 1000)
        rows = []
        for start, *prices, volume in self.candles(
            contract, period, first, last, given.limit(100, 300)
        ):
            volumes = [volume / contract.size, volume, volume * prices[3]]
            is_closed = start < self.account.next_start
            rows.append([str(start * 1000), *map(text, prices + volumes), str(int(is_closed))])
        return rows[::-1]

    def tickers(self, given):
        return [
            self.about(it)
            | {"last": text(it.mark), "markPx": text(it.mark), "bidSz": "1000", "askSz": "1000"}
            | {"bidPx": text(it.touch(-1)), "askPx": text(it.touch(1))}
            | {"ts": str(self.account.milliseconds())}
            for it in self.contracts(given.get("instId"))
        ]

    def books(self, given):
        contract = self.contract(given["instId"])
        bids, asks = ([[text(contract.touch(side)), "1000", "0", "1"]] for side in (-1, 1))
        return [{"bids": bids, "asks": asks, "ts": str(self.account.milliseconds())}]

    def funding_rates(self, given):
        contract = self.contract(given["instId"])
        first = max(given.whole("before", 0), self.account.milliseconds() - 90 * DAY)
        rows = [
            self.about(contract)
            | {"fundingRate": text(rate), "realizedRate": text(rate), "fundingTime": str(due)}
            for due, rate, _ in reversed(contract.rates)
            if first < due < given.whole("after", 10**14)
        ]
        return rows[: min(given.limit(400, 400), self.page)]

    def config(self, given):
        mode = "long_short_mode" if self.account.hedged else "net_mode"
        return [{"uid": "44705892343619584", "acctLv": self.account_level, "posMode": mode}]

    def balance(self, given):
        account = self.account
        amounts = {"eq": account.equity(), "cashBal": account.wallet}
        amounts |= dict.fromkeys(["availEq", "availBal"], account.available())
        amounts["frozenBal"] = account.total("margin") + account.order_margin()
        amounts["upl"] = account.total("open_profit")
        detail = {"ccy": "USDT"} | {name: text(amount) for name, amount in amounts.items()}
        return [{"totalEq": detail["eq"], "uTime": str(self.time()), "details": [detail]}]

    def fee_rates(self, given):
        maker, taker = text(-self.account.maker_fee), text(-self.account.taker_fee)
        return [
            {"instType": "SWAP", "maker": maker, "makerU": maker, "taker": taker, "takerU": taker}
        ]

    def positions(self, given):
        """One that was closed is listed when it is asked for by name."""
        names = given.get("instId", "").split(",")
        traded = {entry.contract for entry in self.account.statement if "instId" in given}
        contracts = [it for name in names for it in self.contracts(name)]
        return [self.position(it) for it in contracts if it.position or it in traded]

    def position(self, contract):
        is_cross = contract.margin_mode == "cross"
        held = {
            "avgPx": contract.entry,
            "markPx": contract.mark,
            "upl": contract.open_profit,
            "notionalUsd": abs(contract.position) * contract.mark,
            "imr": contract.margin if is_cross else None,
            "margin": None if is_cross else contract.margin,
            "mmr": self.account.maintenance_of(contract),
            "liqPx": self.account.liquidation_price(contract) or None,
        }
        return (
            self.about(contract)
            | {name: text(it, "") if contract.position else "" for name, it in held.items()}
            | {"pos": text(contract.position / contract.size), "posSide": "net", "ccy": "USDT"}
            | {"mgnMode": contract.margin_mode, "lever": text(contract.leverage)}
            | {"posId": "1752810569801498626", "cTime": "1717200000000", "uTime": str(self.time())}
        )

    def leverage(self, given):
        mode = given.choice("mgnMode", MARGIN_MODES)
        return [
            {"instId": name, "mgnMode": mode, "posSide": side}
            | {"lever": text(self.contract(name).leverages[mode])}
            for name in given["instId"].split(",")
            for side in (["long", "short"] if self.account.hedged else ["net"])
        ]

    def set_leverage(self, given):
        contract, mode = self.contract(given["instId"]), given.choice("mgnMode", MARGIN_MODES)
        contract.leverages[mode] = self.checked_leverage(contract, given.number("lever"))
        return self.leverage(given)

    def set_position_mode(self, given):
        if self.is_busy(*self.contracts()):
            raise Refusal("busy")
        self.account.hedged = given.choice("posMode", {"net_mode": False, "long_short_mode": True})
        return [{"posMode": given["posMode"]}]
