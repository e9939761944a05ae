add_library(envrack_trial_checks STATIC altered_table.cpp audit.cpp frames.cpp look_ahead.cpp
  player.cpp repeats.cpp survey.cpp trial_checks.cpp)
target_link_libraries(envrack_trial_checks PUBLIC envrack_runtime)

add_executable(envrack_trial trial_main.cpp)
target_link_libraries(envrack_trial PRIVATE envrack_trial_checks)
set_target_properties(envrack_trial PROPERTIES
  OUTPUT_NAME envrack-trial
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ENVRACK_HELPER_DIR})
if(MINGW)
  target_link_options(envrack_trial PRIVATE -municode)
endif()
install(TARGETS envrack_trial DESTINATION ${ENVRACK_HELPER_DIR})

add_library(envrack_check STATIC check.cpp report.cpp supervisor.cpp)
target_link_libraries(envrack_check PUBLIC envrack_loader envrack_manifest)
add_dependencies(envrack_check envrack_trial)

# The manifests in which a library's components are tried when it brings none of its own, and the
# list of auditors.
set(folder share/envrack/check)
file(GLOB stand_ins RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*)
foreach(name IN LISTS stand_ins)
  configure_file(${PROJECT_SOURCE_DIR}/${name} ${PROJECT_BINARY_DIR}/${name} COPYONLY)
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder}/ DESTINATION ${folder})
