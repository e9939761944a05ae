set(sources blocks.cpp drafts.cpp file_lock.cpp
  cgroup.cpp error.cpp files.cpp fork.cpp interrupt.cpp kind.cpp memory.cpp)
add_library(envrack_core STATIC ${sources} hash.cpp)
envrack_together(${sources})
target_include_directories(envrack_core PUBLIC ${PROJECT_SOURCE_DIR}/framework)
target_link_libraries(envrack_core PUBLIC envrack::sdk nlohmann_json::nlohmann_json)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(envrack_core SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
