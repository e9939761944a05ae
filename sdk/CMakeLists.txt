add_library(envrack_sdk INTERFACE)
add_library(envrack::sdk ALIAS envrack_sdk)
target_include_directories(envrack_sdk INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)
target_compile_features(envrack_sdk INTERFACE cxx_std_20)
include(cmake/envrack-add-plugin.cmake)
include(cmake/envrack-decode.cmake)

# The build tree gets the layout of an installed one, so that plugins can be built against either.
set(package lib/cmake/envrack)
foreach(file envrack-config.cmake envrack-add-plugin.cmake envrack-decode.cmake envrack-host.cmake
    envrack-live.cmake envrack-zones.cmake envrack-exports.map)
  configure_file(cmake/${file} ${PROJECT_BINARY_DIR}/${package}/${file} COPYONLY)
endforeach()
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/${package}/envrack-config-version.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(DIRECTORY ${PROJECT_BINARY_DIR}/${package}/ DESTINATION ${package})

function(envrack_ship_folder folder destination)
  set(link ${PROJECT_BINARY_DIR}/${destination})
  cmake_path(GET link PARENT_PATH parent)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${link} RESULT error SYMBOLIC)
  if(error)  # Windows lets few users make links.
    file(COPY ${folder}/ DESTINATION ${link})
  endif()
  install(DIRECTORY ${folder}/ DESTINATION ${destination})
endfunction()
envrack_ship_folder(include/envrack include/envrack)
envrack_ship_folder(live share/envrack/live)
envrack_ship_folder(templates share/envrack/templates)

# Plugin authors compile the headers into their own work, so the licence goes beside them.
foreach(folder include/envrack share/doc/envrack)
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${folder})
endforeach()
