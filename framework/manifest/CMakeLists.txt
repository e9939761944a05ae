find_path(VALIJSON_INCLUDE_DIR valijson/validator.hpp REQUIRED)

set(sources editor_schema.cpp extends.cpp lineage.cpp requirements.cpp sections.cpp stated_paths.cpp
  edit.cpp entries.cpp json_text.cpp manifest.cpp parameters.cpp schema_check.cpp
  schema_words.cpp times.cpp value_tree.cpp)
add_library(envrack_manifest STATIC ${sources})
envrack_cold(${sources})
target_link_libraries(envrack_manifest PUBLIC envrack_core)
target_include_directories(envrack_manifest SYSTEM PRIVATE ${VALIJSON_INCLUDE_DIR})
target_compile_definitions(envrack_manifest PRIVATE VALIJSON_USE_EXCEPTIONS=1)
