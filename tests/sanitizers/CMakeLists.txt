# In a sanitized build, Python needs the sanitizer's runtime before it can import the package.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
  set(runtime libasan.so)
  # muParser brings in libgomp, which leaks 8 bytes if it is unloaded with the plugin.
  foreach(program envrack envrack_probe envrack_checker)
    target_link_libraries(${program} PRIVATE -Wl,--push-state,--no-as-needed,-lgomp,--pop-state)
  endforeach()
elseif(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  set(runtime libtsan.so)
else()
  return()
endif()
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${runtime}
  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
configure_file(sitecustomize.py ${PROJECT_BINARY_DIR}/python/sitecustomize.py @ONLY)
