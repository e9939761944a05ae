# envrack::host is the library behind <envrack/embed.h>, if this installation has it.
get_filename_component(envrack_LIBRARY_DIR "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
if(WIN32)
  set(envrack_HOST_LIBRARY "${envrack_LIBRARY_DIR}/${CMAKE_IMPORT_LIBRARY_PREFIX}envrack-host${CMAKE_IMPORT_LIBRARY_SUFFIX}")
else()
  set(envrack_HOST_LIBRARY "${envrack_LIBRARY_DIR}/libenvrack-host${CMAKE_SHARED_LIBRARY_SUFFIX}")
endif()

if(NOT TARGET envrack::host AND EXISTS "${envrack_HOST_LIBRARY}")
  add_library(envrack::host INTERFACE IMPORTED)
  target_link_libraries(envrack::host INTERFACE envrack::sdk "${envrack_HOST_LIBRARY}")
endif()
if(TARGET envrack::host)
  set(envrack_host_FOUND TRUE)
elseif(envrack_FIND_REQUIRED_host)
  set(envrack_FOUND FALSE)
  set(envrack_NOT_FOUND_MESSAGE "This installation has no ${envrack_HOST_LIBRARY}, which the wheel \
and ./dev demo leave out. In envrack's source folder, run
  pip install . -C cmake.define.ENVRACK_HOST_LIBRARY=ON
or install it with CMake, and then give -DCMAKE_PREFIX_PATH=PREFIX here:
  cmake --preset release && cmake --build --preset release
  cmake --install build/release --prefix PREFIX
docs/reference/embedding.md has more.")
endif()
