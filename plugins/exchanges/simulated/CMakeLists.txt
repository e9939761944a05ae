file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
envrack_ship_plugin(simulated ${sources})
target_link_libraries(plugin_simulated PRIVATE envrack::zones)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Scheduling with an eye on the registers spills fewer vectors.
  set_property(SOURCE engine/avx2.cpp engine/avx512.cpp APPEND PROPERTY COMPILE_OPTIONS
    -fschedule-insns -fsched-pressure)
endif()
