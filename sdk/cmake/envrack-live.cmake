# envrack::live is the core of a live venue, for the headers in envrack/live/. It needs POSIX,
# libcurl and nlohmann/json. It is compiled with the plugin, so any C++20 compiler will do.
if(NOT TARGET envrack::live)
  find_package(CURL 7.68 REQUIRED)
  find_package(nlohmann_json REQUIRED)
  file(GLOB envrack_LIVE_SOURCES CONFIGURE_DEPENDS "${envrack_LIVE_DIR}/*.cpp")
  add_library(envrack_live STATIC EXCLUDE_FROM_ALL ${envrack_LIVE_SOURCES})
  add_library(envrack::live ALIAS envrack_live)
  target_link_libraries(envrack_live PUBLIC envrack::sdk PRIVATE CURL::libcurl nlohmann_json::nlohmann_json)
  target_compile_options(envrack_live PRIVATE -ffp-contract=off)
  set_target_properties(envrack_live PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
endif()
