find_path(VALIJSON_INCLUDE_DIR valijson/validator.hpp REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(envrack_manifest STATIC ${sources})
target_link_libraries(envrack_manifest PUBLIC envrack_core envrack::decode)
target_include_directories(envrack_manifest SYSTEM PRIVATE ${VALIJSON_INCLUDE_DIR})
target_compile_definitions(envrack_manifest PRIVATE VALIJSON_USE_EXCEPTIONS=1)
