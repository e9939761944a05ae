envrack_ship_plugin(simulated simulated.cpp settings.cpp market.cpp carry.cpp impact.cpp tape.cpp
  day_ends.cpp funding_names.cpp late_funding.cpp state.cpp notices.cpp reporter.cpp engine/one_lane.cpp engine/avx2.cpp
  engine/avx512.cpp)
target_link_libraries(plugin_simulated PRIVATE envrack::zones)
envrack_together(simulated.cpp carry.cpp impact.cpp tape.cpp reporter.cpp)
envrack_cold(settings.cpp market.cpp day_ends.cpp funding_names.cpp late_funding.cpp state.cpp notices.cpp)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Scheduling with an eye on the registers spills fewer vectors.
  set_property(SOURCE engine/avx2.cpp engine/avx512.cpp APPEND PROPERTY COMPILE_OPTIONS
    -fschedule-insns -fsched-pressure)
endif()
