# The checks that run components. They run in a child process: this program, or Python.
file(GLOB sources CONFIGURE_DEPENDS checker/*.cpp)
add_library(envrack_component_checks STATIC ${sources})
target_link_libraries(envrack_component_checks PUBLIC envrack_runtime)
envrack_add_internal_program(checker checker_main.cpp envrack_component_checks)

add_library(envrack_check STATIC check.cpp report.cpp supervisor.cpp)
target_link_libraries(envrack_check PUBLIC envrack_runtime)
add_dependencies(envrack_check envrack_checker)

# The manifests in which a library's components are tried when it brings none of its own, and the
# list of auditors.
set(folder share/envrack/check)
file(GLOB stand_ins RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*)
foreach(name IN LISTS stand_ins)
  configure_file(${PROJECT_SOURCE_DIR}/${name} ${PROJECT_BINARY_DIR}/${name} COPYONLY)
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder}/ DESTINATION ${folder})
