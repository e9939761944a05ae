// The components of the live venues. They share a library so that they share its rate limits.
#include "adapters.hpp"
#include "ccxt/components.hpp"

ENVRACK_PLUGIN(envrack::live::Binance, envrack::live::BinanceBars, envrack::live::Alpaca,
               envrack::live::AlpacaBars, envrack::live::ccxt::CcxtBars,
               envrack::live::ccxt::Perpetuals)
