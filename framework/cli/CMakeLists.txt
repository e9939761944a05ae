set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 REQUIRED COMPONENTS program_options)
find_package(spdlog REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(envrack ${sources})
target_compile_definitions(envrack PRIVATE ENVRACK_RELEASE="${PROJECT_VERSION}")
target_link_libraries(envrack PRIVATE
  envrack_check envrack_runtime Boost::program_options spdlog::spdlog)
set_target_properties(envrack PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(MINGW)
  target_link_options(envrack PRIVATE -municode)
endif()
install(TARGETS envrack DESTINATION bin)
