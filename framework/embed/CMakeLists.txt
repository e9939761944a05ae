# The wheel leaves it out unless asked, since it would be one more copy of the host.
if(SKBUILD)
  set(wanted OFF)
else()
  set(wanted ON)
endif()
option(ENVRACK_HOST_LIBRARY "Build the library that programs embed" ${wanted})
if(NOT ENVRACK_HOST_LIBRARY)
  return()
endif()

add_library(envrack_host SHARED boundary.cpp embedded_rack.cpp)
target_link_libraries(envrack_host PRIVATE envrack_runtime)
set_target_properties(envrack_host PROPERTIES
  OUTPUT_NAME envrack-host
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(UNIX AND NOT APPLE)
  # It is never unloaded, since plugins and thread-local state point into it.
  target_link_options(envrack_host PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" "LINKER:-z,nodelete")
endif()
install(TARGETS envrack_host
  LIBRARY DESTINATION lib OPTIONAL ARCHIVE DESTINATION lib OPTIONAL RUNTIME DESTINATION bin OPTIONAL)
