find_package(Boost 1.74 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Threads REQUIRED)

# Builds envrack-NAME, a program that only the host starts, as the target envrack_NAME.
function(envrack_add_internal_program name source library)
  add_executable(envrack_${name} ${source})
  target_link_libraries(envrack_${name} PRIVATE ${library})
  set_target_properties(envrack_${name} PROPERTIES
    OUTPUT_NAME envrack-${name}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ENVRACK_HELPER_DIR})
  if(MINGW)
    target_link_options(envrack_${name} PRIVATE -municode)
  endif()
  install(TARGETS envrack_${name} DESTINATION ${ENVRACK_HELPER_DIR})
endfunction()

envrack_add_folders(*)
