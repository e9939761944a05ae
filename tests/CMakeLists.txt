find_package(GTest REQUIRED)

# envrack_add_test(NAME SOURCE...) builds the GoogleTest program test_NAME, beside `envrack` so that
# it finds the plugins in the same way.
function(envrack_add_test name)
  add_executable(test_${name} ${ARGN})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test_${name} PRIVATE envrack::sdk GTest::gtest_main)
  if(NOT MSVC)
    target_compile_options(test_${name} PRIVATE -O0)  # Tests take longer to build than to run.
  endif()
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

envrack_add_folders(*)
