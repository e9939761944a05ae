#include "calendar.hpp"
#include "order_book.hpp"
#include "sentiment.hpp"
#include "window.hpp"

namespace market = envrack::market;

ENVRACK_PLUGIN(market::WindowFeature, market::IndicatorsFeature, market::SentimentFeature,
               market::OrderBookFeature, market::CalendarFeature)
