set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 REQUIRED COMPONENTS program_options)
find_package(spdlog REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(envrack ${sources})
target_compile_definitions(envrack PRIVATE ENVRACK_RELEASE="${PROJECT_VERSION}"
  ENVRACK_FIRST_EXAMPLE="manifests/trading.json")
target_link_libraries(envrack PRIVATE
  envrack_check envrack_runtime Boost::program_options spdlog::spdlog)
set_target_properties(envrack PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(MINGW)
  target_link_options(envrack PRIVATE -municode)
endif()
install(TARGETS envrack DESTINATION bin)

# `envrack examples` copies the files that examples.txt lists. They are all of examples/, but for
# what building or running one in place leaves behind.
file(GLOB_RECURSE examples RELATIVE ${PROJECT_SOURCE_DIR}/examples CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/examples/*)
list(FILTER examples EXCLUDE REGEX
  "(^|/)(build|dist|target|__pycache__|\\.[^/]+)/|\\.(so|dll|dylib|pyc)$|/Cargo\\.lock$")
set(shipped ${PROJECT_BINARY_DIR}/share/envrack)
file(REMOVE_RECURSE ${shipped}/examples)
foreach(name IN LISTS examples)
  configure_file(${PROJECT_SOURCE_DIR}/examples/${name} ${shipped}/examples/${name} COPYONLY)
endforeach()
list(JOIN examples "\n" lines)
file(CONFIGURE OUTPUT ${shipped}/examples.txt CONTENT "@lines@\n" @ONLY NEWLINE_STYLE UNIX)
install(DIRECTORY ${shipped}/examples DESTINATION share/envrack)
install(FILES ${shipped}/examples.txt DESTINATION share/envrack)
