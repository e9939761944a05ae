# What the host and the probe both need in order to open a library and read its descriptors.
add_library(envrack_native STATIC descriptor.cpp native_library.cpp probe_report.cpp)
target_link_libraries(envrack_native PUBLIC envrack_core PRIVATE Boost::headers ${CMAKE_DL_LIBS})
target_compile_definitions(envrack_native PRIVATE BOOST_DLL_USE_STD_FS)

envrack_add_internal_program(probe probe_main.cpp envrack_native)

set(sources absent.cpp helper.cpp image.cpp installation.cpp library.cpp private_copy.cpp probe.cpp
  registry.cpp search.cpp)
if(WIN32)
  list(APPEND sources process_windows.cpp)
else()
  list(APPEND sources process_posix.cpp)
endif()
add_library(envrack_loader STATIC ${sources})
target_link_libraries(envrack_loader PUBLIC envrack_core
  PRIVATE envrack_native envrack::decode Threads::Threads)
add_dependencies(envrack_loader envrack_probe)
