envrack_absent_plugin(venues
  COMPONENTS exchange:alpaca exchange:binance source:alpaca_bars source:binance_bars
  ADVICE "Install libcurl and OpenSSL (libcurl4-openssl-dev and libssl-dev on Debian), and build envrack again. ./dev build does both. Windows is not supported.")
find_package(CURL 7.68 QUIET)
find_package(OpenSSL QUIET COMPONENTS Crypto)
if(WIN32 OR NOT CURL_FOUND OR NOT OpenSSL_FOUND)
  message(STATUS "The live venues need POSIX, libcurl and OpenSSL, so they are left out")
  return()
endif()
find_package(nlohmann_json REQUIRED)

set(sources alpaca.cpp binance.cpp plugin.cpp
  core/bar_source.cpp core/broker.cpp core/client.cpp core/decimal.cpp core/exchange.cpp
  core/journal.cpp core/json.cpp core/orders.cpp core/site.cpp)
envrack_ship_plugin(venues ${sources})
envrack_cold(${sources})
target_link_libraries(plugin_venues PRIVATE CURL::libcurl OpenSSL::Crypto nlohmann_json::nlohmann_json)
