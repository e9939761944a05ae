"""Stand-ins for linear perpetuals on Binance USD-M, Bybit, OKX and Bitget, on loopback.

    from support.perpetuals import Perpetuals, connect
    venue = Perpetuals("okx", folder, "--seed", 1)  # Or binanceusdm, bybit, bitget.
    venue(partial=0.25, taker_fee="0.0005", leverage=2, BTC={"closes": [101, 60], "lot": "0.01"})
    venue.fail("ORDER", "unsure_after")  # Any new order; or a part of "METHOD /path".
    connect(venue).create_order("BTC/USDT:USDT", "market", "sell", 10)  # The real CCXT.
    state = venue(skip_bars=1)
    state["positions"]["BTC"], state["cash"], state["received"], state["violations"]

Calling it sets attributes: those of StandIn (../server.py), Face (face.py) and Account
(account.py), and those of Contract (contract.py), for one coin by its name or else for all. The
commands are `skip` (seconds), `skip_bars`, `liquidate` (a coin), `deleverage` ([coin, units]) and
`trade` ([coin, signed units], which the account's owner does by hand). server.py has what it
returns. Amounts there are in units of the coin, also on OKX.

The coins are BTC, ETH and SOL, against USDT. The account starts in one-way mode, with cross margin
at 10x. Its keys are those of a test account, so OKX and Bitget want their header for one.

The clock starts in June 2024, or with --wall-clock at the present, and it jumps: a source that is
pointed at URL/feed, and has read the last bar of each of its symbols, closes the next bar by asking
the time. Signatures are checked against that clock.

`violations` lists what a correct client never does: an unknown path, a bad signature, id or
parameter, an amount off its grid, an id used twice, too many requests, a redirect followed.
"""
