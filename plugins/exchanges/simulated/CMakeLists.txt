file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
envrack_ship_plugin(simulated ${sources})
target_link_libraries(plugin_simulated PRIVATE envrack::zones)
# Give no file an option such as -mavx2. These files share inline functions, and the linker keeps any
# one copy of each. Only `Pack::run` widens code, in functions that are named after their width.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Scheduling with an eye on the registers spills fewer vectors.
  set_property(SOURCE engine/avx2.cpp engine/avx512.cpp APPEND PROPERTY COMPILE_OPTIONS
    -fschedule-insns -fsched-pressure)
endif()
