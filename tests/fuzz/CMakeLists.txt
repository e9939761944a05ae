# `./dev fuzz` builds these with the preset `fuzz`. Any other build only lists them, for clang-tidy.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(venues ${PROJECT_SOURCE_DIR}/sdk/live)
if(NOT CMAKE_CXX_FLAGS MATCHES "fuzzer")
  add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL ${sources})
  target_include_directories(fuzz_sources PRIVATE ${venues})
  target_link_libraries(fuzz_sources PRIVATE envrack_runtime)
  target_compile_definitions(fuzz_sources PRIVATE FUZZ_TARGET=tables)
  return()
endif()

# Instrumented code is slow to optimise, so only the reader of tables is.
target_compile_options(plugin_files PRIVATE -O1)

# add_fuzzer(NAME LIBRARY SOURCE...) builds fuzz_NAME, which hands each input to envrack::fuzz::NAME.
function(add_fuzzer name library)
  add_executable(fuzz_${name} main.cpp ${name}.cpp ${ARGN})
  target_compile_definitions(fuzz_${name} PRIVATE FUZZ_TARGET=${name})
  target_link_libraries(fuzz_${name} PRIVATE ${library})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endfunction()

set(host ${PROJECT_SOURCE_DIR}/framework)
add_fuzzer(actions envrack_runtime ${host}/cli/run/actions_file.cpp
  ${host}/cli/run/action_source.cpp toy.cpp)
add_fuzzer(durations envrack_core ${host}/manifest/times.cpp)
find_package(muparser CONFIG REQUIRED)
add_fuzzer(expressions muparser::muparser)
target_link_libraries(fuzz_expressions PRIVATE envrack_core)
add_fuzzer(indicators envrack_core)
add_fuzzer(libraries envrack_core ${host}/loader/image.cpp)
add_fuzzer(manifests envrack_manifest)
add_fuzzer(snapshots envrack_runtime toy.cpp)
add_fuzzer(tables envrack_runtime $<TARGET_OBJECTS:plugin_files>)
find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)
target_link_libraries(fuzz_tables PRIVATE $<TARGET_PROPERTY:plugin_files,LINK_LIBRARIES>)
add_fuzzer(venues envrack_core ${venues}/decimal.cpp ${venues}/journal.cpp
  ${venues}/journal_lines.cpp ${venues}/json.cpp)
target_include_directories(fuzz_venues PRIVATE ${venues})
