envrack_absent_plugin(venues
  COMPONENTS exchange:alpaca exchange:binance source:alpaca_bars source:binance_bars
    exchange:ccxt source:ccxt_bars
  ADVICE "Install libcurl and OpenSSL (libcurl4-openssl-dev and libssl-dev on Debian), and build envrack again. ./dev build does both. Windows is not supported.")
find_package(CURL 7.68 QUIET)
find_package(OpenSSL QUIET COMPONENTS Crypto)
if(WIN32 OR NOT CURL_FOUND OR NOT OpenSSL_FOUND)
  message(STATUS "The live venues need POSIX, libcurl and OpenSSL, so they are left out")
  return()
endif()
set(envrack_LIVE_DIR ${PROJECT_SOURCE_DIR}/sdk/live)
include(${PROJECT_SOURCE_DIR}/sdk/cmake/envrack-live.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
envrack_ship_plugin(venues ${sources})
target_link_libraries(plugin_venues PRIVATE envrack::live envrack::zones OpenSSL::Crypto)
envrack_optimise_lightly(envrack_live)
envrack_optimise_lightly(plugin_venues)
