# find_package(envrack) gives the target envrack::sdk and the function envrack_add_plugin().
if(NOT TARGET envrack::sdk)
  get_filename_component(envrack_INCLUDE_DIR "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)
  add_library(envrack::sdk INTERFACE IMPORTED)
  target_include_directories(envrack::sdk INTERFACE "${envrack_INCLUDE_DIR}")
  # A project in C alone knows no C++ standards.
  target_compile_features(envrack::sdk INTERFACE $<$<NOT:$<CXX_COMPILER_ID:>>:cxx_std_20>)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/envrack-add-plugin.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/envrack-host.cmake")
get_filename_component(envrack_LIVE_DIR "${CMAKE_CURRENT_LIST_DIR}/../../../share/envrack/live" ABSOLUTE)
# With COMPONENTS decode, live or zones, also envrack::decode, envrack::live or envrack::zones.
foreach(envrack_component decode live zones)
  if(envrack_component IN_LIST envrack_FIND_COMPONENTS)
    include("${CMAKE_CURRENT_LIST_DIR}/envrack-${envrack_component}.cmake")
  endif()
endforeach()
