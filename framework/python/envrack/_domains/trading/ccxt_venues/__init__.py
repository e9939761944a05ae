"""The Python side of the source `ccxt_bars` and the exchange `ccxt`.

CCXT builds and signs each request, and the live core sends it. So nothing here opens a connection,
tries again, rounds or keeps a journal. `relay` is the way in.
"""
