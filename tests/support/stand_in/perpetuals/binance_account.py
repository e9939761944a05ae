"""Binance's signatures, errors, market data and account. binance.py names the documents."""

import re

from ..venue import KEY, Answer
from .account import Refusal
from .face import Face, signature_of, text

INTERVALS = {f"{it}m": it * 60 for it in (1, 3, 5, 15, 30)} | {"1d": 86400}
INTERVALS |= {f"{it}h": it * 3600 for it in (1, 2, 4, 6, 8, 12)}
LIFETIMES = {"GTC": "gtc", "IOC": "ioc", "FOK": "fok", "GTX": "post_only"}
CONDITIONAL = ["STOP", "STOP_MARKET", "TAKE_PROFIT", "TAKE_PROFIT_MARKET"]
ERRORS = {
    "path": (-5000, "Path is invalid:", 404),
    "rate": (-1003, "Too many requests; current limit is 2400 requests per minute.", 429),
    "time": (-1021, "Timestamp for this request is outside of the recvWindow."),
    "signature": (-1022, "Signature for this request is not valid."),
    "parameter": (-1102, "A mandatory parameter was not sent, was empty/null, or malformed:"),
    "lot": (-1111, "Precision is over the maximum defined for this asset."),
    "symbol": (-1121, "Invalid symbol."),
    "not_open": (-2011, "Unknown order sent."),
    "no_order": (-2013, "Order does not exist."),
    "key": (-2015, "Invalid API-key, IP, or permissions for action.", 401),
    "margin": (-2019, "Margin is insufficient."),
    "has_risen": (-2021, "Order would immediately trigger."),
    "has_fallen": (-2021, "Order would immediately trigger."),
    "reduce_only": (-2022, "ReduceOnly Order is rejected."),
    "most": (-4005, "Quantity greater than max quantity."),
    "tick": (-4014, "Price not increased by tick size."),
    "client_id": (-4015, "Client order id is not valid."),
    "band": (-4016, "Price is higher than mark price multiplier cap."),
    "leverage": (-4028, "Leverage is not valid"),
    "same_margin": (-4046, "No need to change margin type."),
    "margin_orders": (-4047, "Margin type cannot be changed if there exists open orders."),
    "margin_position": (-4048, "Margin type cannot be changed if there exists position."),
    "same_mode": (-4059, "No need to change position side."),
    "position_mode": (-4061, "Order's position side does not match user's setting."),
    "has_orders": (-4067, "Position side cannot be changed if there exists open orders."),
    "has_position": (-4068, "Position side cannot be changed if there exists position."),
    "duplicate": (-4116, "ClientOrderId is duplicated."),
    "algo": (-4120, "Order type not supported for this endpoint. Use the Algo Order API."),
    "less_leverage": (-4161, "Leverage reduction is not supported in Isolated Margin Mode."),
    "least_value": (-4164, "Order's notional must be no smaller than 5 (unless reduce only)."),
    "window": (-4165, "Maximum time interval is 7 days"),
    "post_only": (-5022, "The Post Only order could not be executed as maker, and is rejected."),
}
WEIGHTS_FOR_ALL = {"openOrders": 40, "openAlgoOrders": 40, "ticker/24hr": 40, "forceOrders": 50}
DONE = {"code": 200, "msg": "success"}


def lateness(milliseconds):
    """Funding is stamped a little after its hour."""
    return milliseconds + milliseconds // 3_600_000 % 17


class BinanceAccount(Face):
    def reply(self, result):
        return result

    def error(self, code, message, status=400):
        return Answer(status, {"code": code, "msg": message})

    def headers(self):
        return {"X-MBX-USED-WEIGHT-1M": self.used}

    def spend(self, request, weight):
        if "symbol" not in request.parameters:
            weight = WEIGHTS_FOR_ALL.get(request.path.removeprefix("/fapi/v1/"), weight)
        if self.count(weight) > self.limit * self.rate_limits:
            raise Refusal("rate")

    def throttled(self, status, seconds):
        return Answer(status, self.error(*ERRORS["rate"]).body, {"Retry-After": seconds})

    def check_signature(self, request):
        given = self.given(request)
        if request.headers.get("x-mbx-apikey") != KEY:
            raise Refusal("key")
        signed = re.sub(r"&signature=[^&]*$", "", request.query + request.body)
        if given["signature"].lower() != signature_of(signed):
            raise Refusal("signature")
        self.check_age(given.number("timestamp"), given.limit(5000, 60_000, "recvWindow"), 1000)

    def each(self, show):
        def route(given):
            now = self.account.milliseconds()
            contracts = self.contracts(given.get("symbol"))
            rows = [{"symbol": self.symbol(it), "time": now} | show(it) for it in contracts]
            return rows[0] if "symbol" in given else rows

        return route

    def exchange_info(self, given):
        limit = {"rateLimitType": "REQUEST_WEIGHT", "interval": "MINUTE", "intervalNum": 1}
        symbols = list(map(self.instrument, self.contracts()))
        return {
            "timezone": "UTC",
            "rateLimits": [limit | {"limit": self.limit}],
            "symbols": symbols,
        }

    def instrument(self, contract):
        lot, tick = text(contract.lot), text(contract.tick)
        sizes = {"minQty": lot, "maxQty": text(contract.most), "stepSize": lot}
        band = {"multiplierUp": text(1 + contract.band), "multiplierDown": text(1 - contract.band)}
        filters = {
            "PRICE_FILTER": {"minPrice": tick, "maxPrice": "1000000", "tickSize": tick},
            "LOT_SIZE": sizes,
            "MARKET_LOT_SIZE": sizes,
            "MIN_NOTIONAL": {"notional": text(contract.least_value)},
            "PERCENT_PRICE": band,
        }
        return {
            "symbol": self.symbol(contract),
            "pair": self.symbol(contract),
            "contractType": "PERPETUAL",
            "deliveryDate": 4133404800000,
            "onboardDate": 1569398400000,
            "status": "TRADING",
            "baseAsset": contract.coin,
            "quoteAsset": "USDT",
            "marginAsset": "USDT",
            "pricePrecision": 6,  # Neither is the step.
            "quantityPrecision": 4,
            "filters": [{"filterType": name} | rest for name, rest in filters.items()],
            "orderTypes": ["LIMIT", "MARKET", *CONDITIONAL],
            "timeInForce": list(LIFETIMES),
        }

    def klines(self, given):
        contract, period = self.contract(given["symbol"]), given.choice("interval", INTERVALS)
        first, last = given.whole("startTime", 0), given.whole("endTime", 10**14)
        limit, newest = given.limit(500, 1500), "startTime" not in given
        return [
            [start * 1000, *map(text, rest), (start + period) * 1000 - 1, "0", 1, "0", "0", "0"]
            for start, *rest in self.candles(contract, period, first, last, limit, newest)
        ]

    def depth(self, given):
        if given.whole("limit", 500) not in (5, 10, 20, 50, 100, 500, 1000):
            raise Refusal("parameter", "limit")
        contract, now = self.contract(given["symbol"]), self.account.milliseconds()
        bids, asks = ([[text(contract.touch(side)), "1000"]] for side in (-1, 1))
        return {"lastUpdateId": now, "E": now, "T": now, "bids": bids, "asks": asks}

    def book_ticker(self, contract):
        prices = {"bidPrice": text(contract.touch(-1)), "askPrice": text(contract.touch(1))}
        return prices | {"bidQty": "1000", "askQty": "1000"}

    def day_ticker(self, contract):
        """It has no bid or ask."""
        return {"lastPrice": text(contract.mark), "closeTime": self.account.milliseconds()}

    def premium_index(self, contract):
        prices = dict.fromkeys(["markPrice", "indexPrice"], text(contract.mark))
        return prices | {"lastFundingRate": text(contract.funding_rate)}

    def cut(self, rows, given, usual, from_start):
        limit = min(given.limit(usual, 1000), self.page)
        return rows[:limit] if from_start else rows[-limit:]

    def funding_rates(self, given):
        first, last = given.whole("startTime", 0), given.whole("endTime", 10**14)
        rows = [
            {"symbol": given["symbol"], "fundingRate": text(rate), "markPrice": text(price)}
            | {"fundingTime": lateness(due)}
            for due, rate, price in self.contract(given["symbol"]).rates
            if first <= lateness(due) <= last
        ]
        return self.cut(rows, given, 100 if "startTime" in given else 200, "startTime" in given)

    def asset(self):
        account = self.account
        amounts = {
            "balance": account.wallet,
            "walletBalance": account.wallet,
            "crossWalletBalance": account.wallet,
            "unrealizedProfit": account.total("open_profit"),
            "crossUnPnl": account.total("open_profit"),
            "marginBalance": account.equity(),
            "initialMargin": account.total("margin") + account.order_margin(),
            "availableBalance": account.available(),
        }
        facts = {"asset": "USDT", "updateTime": account.milliseconds()}
        return facts | {name: text(amount) for name, amount in amounts.items()}

    def balances(self, given):
        asset = self.asset()
        return {
            "totalWalletBalance": asset["walletBalance"],
            "totalMarginBalance": asset["marginBalance"],
            "availableBalance": asset["availableBalance"],
            "assets": [asset],
            "positions": self.positions(given),
        }

    def positions(self, given):
        """Version 3 has only symbols in use, and neither leverage nor margin type."""
        is_old, rows = "/v2/" in self.request.path, []
        for contract in self.contracts(given.get("symbol")):
            settings = {"leverage": text(contract.leverage), "marginType": contract.margin_mode}
            for side in ["LONG", "SHORT"] if self.account.hedged else ["BOTH"]:
                if is_old or self.is_busy(contract):
                    row = self.position(contract) | {"positionSide": side}
                    rows.append(row | settings if is_old else row)
        return rows

    def position(self, contract):
        isolated = contract.margin if contract.margin_mode == "isolated" else 0
        amounts = {
            "positionAmt": contract.position,
            "entryPrice": contract.entry,
            "markPrice": contract.mark,
            "unRealizedProfit": contract.open_profit,
            "liquidationPrice": self.account.liquidation_price(contract),
            "notional": contract.position * contract.mark,
            "isolatedWallet": isolated,
            "isolatedMargin": isolated and isolated + contract.open_profit,
            "initialMargin": contract.margin,
            "maintMargin": self.account.maintenance_of(contract),
        }
        facts = {"symbol": self.symbol(contract), "marginAsset": "USDT"}
        facts["updateTime"] = self.account.milliseconds()
        return facts | {name: text(amount) for name, amount in amounts.items()}

    def brackets(self, given):
        tier = {"bracket": 1, "notionalFloor": 0, "notionalCap": 10**9, "cum": 0}
        tier["maintMarginRatio"] = float(self.account.maintenance)
        return [
            {
                "symbol": self.symbol(it),
                "brackets": [tier | {"initialLeverage": int(it.most_leverage)}],
            }
            for it in self.contracts(given.get("symbol"))
        ]

    def symbol_config(self, given):
        return [
            {"symbol": self.symbol(it), "leverage": int(it.leverage), "isAutoAddMargin": "false"}
            | {"marginType": "CROSSED" if it.margin_mode == "cross" else "ISOLATED"}
            for it in self.contracts(given.get("symbol"))
        ]

    def account_config(self, given):
        return {"canTrade": True, "multiAssetsMargin": False} | self.position_mode(given)

    def fee_rates(self, given):
        rates = {"makerCommissionRate": text(self.account.maker_fee), "symbol": given["symbol"]}
        return rates | {"takerCommissionRate": text(self.account.taker_fee)}

    def position_mode(self, given):
        return {"dualSidePosition": self.account.hedged}

    def set_position_mode(self, given):
        hedged = given.choice("dualSidePosition", {"true": True, "false": False})
        if hedged == self.account.hedged:
            raise Refusal("same_mode")
        if self.is_busy(*self.contracts()):
            raise Refusal("has_orders" if self.account.working else "has_position")
        self.account.hedged = hedged
        return DONE

    def set_margin_mode(self, given):
        contract = self.contract(given["symbol"])
        mode = given.choice("marginType", {"CROSSED": "cross", "ISOLATED": "isolated"})
        if mode == contract.margin_mode:
            raise Refusal("same_margin")
        if self.is_busy(contract):
            raise Refusal("margin_position" if contract.position else "margin_orders")
        contract.margin_mode = mode
        return DONE

    def set_leverage(self, given):
        contract, leverage = self.contract(given["symbol"]), given.number("leverage")
        if not given["leverage"].isdigit():
            raise Refusal("parameter", "leverage")
        if (
            contract.position
            and contract.margin_mode == "isolated"
            and leverage < contract.leverage
        ):
            raise Refusal("less_leverage")
        contract.leverage = self.checked_leverage(contract, leverage)
        return {"symbol": given["symbol"], "leverage": int(leverage), "maxNotionalValue": "1000000"}
