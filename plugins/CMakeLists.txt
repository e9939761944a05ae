# envrack_ship_plugin(NAME SOURCE...) builds one of our plugins as a stranger's would be built, and
# puts it in the host's own folder. The target is plugin_NAME.
add_custom_target(envrack_plugins)
function(envrack_ship_plugin name)
  envrack_add_plugin(plugin_${name} ${ARGN})
  set_target_properties(plugin_${name} PROPERTIES
    OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ENVRACK_PLUGIN_DIR})
  install(TARGETS plugin_${name} DESTINATION ${ENVRACK_PLUGIN_DIR})
  add_dependencies(envrack_plugins plugin_${name})
endfunction()

include(${PROJECT_SOURCE_DIR}/sdk/cmake/envrack-zones.cmake)

# envrack_absent_plugin(NAME COMPONENTS KIND:NAME... ADVICE TEXT) tells users what to install when
# they ask for a component of an optional plugin. Call it whether or not NAME is built: the advice
# also serves when the plugin is there and a library that it needs is not.
function(envrack_absent_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 absent "" ADVICE COMPONENTS)
  list(JOIN absent_COMPONENTS " " components)
  set(note ${PROJECT_BINARY_DIR}/${ENVRACK_PLUGIN_DIR}/${name}.absent)
  file(WRITE ${note} "${components}\n${absent_ADVICE}\n")
  install(FILES ${note} DESTINATION ${ENVRACK_PLUGIN_DIR})
endfunction()

# envrack_ship_expression_plugin(NAME KIND:NAME SOURCE...) ships one that reads expressions. It is
# optional, so that a build with no muParser, such as a cross build, still gives everything else.
function(envrack_ship_expression_plugin name component)
  envrack_absent_plugin(${name} COMPONENTS ${component}
    ADVICE "It needs muParser. Install it (on Debian, libmuparser-dev), and build again.")
  find_package(muparser CONFIG QUIET)
  if(NOT muparser_FOUND)
    message(STATUS "muParser was not found, so ${component} is left out")
    return()
  endif()
  envrack_ship_plugin(${name} ${ARGN})
  target_link_libraries(plugin_${name} PRIVATE muparser::muparser)
endfunction()

set(ENVRACK_PLUGINS */* CACHE STRING "The folders of plugins/ to build, as a list of patterns")
foreach(pattern IN LISTS ENVRACK_PLUGINS)
  envrack_add_folders(${pattern})
endforeach()
