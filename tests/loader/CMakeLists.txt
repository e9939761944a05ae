set(samples ${CMAKE_CURRENT_BINARY_DIR}/samples)
envrack_add_test(loader loader_test.cpp)
target_link_libraries(test_loader PRIVATE envrack_loader)
target_compile_definitions(test_loader PRIVATE SAMPLES="${samples}")
# Some samples crash on purpose, which a sanitizer must leave to the loader.
set_tests_properties(loader PROPERTIES
  ENVIRONMENT "ASAN_OPTIONS=handle_segv=0;TSAN_OPTIONS=handle_segv=0")

function(add_sample name type source)
  add_library(sample_${name} ${type} ${source})
  target_link_libraries(sample_${name} PRIVATE envrack::sdk ${ARGN})
  target_compile_definitions(sample_${name} PRIVATE SAMPLE_${name})
  set_target_properties(sample_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${samples} BUILD_WITH_INSTALL_RPATH ON)
  add_dependencies(test_loader sample_${name})
endfunction()

foreach(name first second renamed chatty poison crash crash_on_unload exit hang wild_pointer
    missing_symbol no_entry null_entry newer_major newer_minor short_entry empty twice bad_schema)
  add_sample(${name} MODULE sample_plugin.c)
endforeach()

add_sample(deeper SHARED sample_dependency.c)
add_sample(helper SHARED sample_dependency.c sample_deeper)
add_sample(dependent MODULE sample_plugin.c sample_helper)
set_target_properties(sample_helper PROPERTIES INSTALL_RPATH "$ORIGIN/../deep")
set_target_properties(sample_dependent PROPERTIES
  INSTALL_RPATH "$ORIGIN;$ORIGIN/private;$ORIGIN/../../wheel.libs")
