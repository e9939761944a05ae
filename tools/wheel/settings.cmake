# The initial cache of a wheel for others. tools/wheel/prepare builds the libraries named here.
get_filename_component(libraries "${CMAKE_CURRENT_LIST_DIR}/../../build/wheel-libraries/lib" ABSOLUTE)
set(CURL_LIBRARY "${libraries}/libcurl.so" CACHE FILEPATH "")
set(ENVRACK_STATIC_LIBARCHIVE ON CACHE BOOL "")
set(LibArchive_LIBRARY "${libraries}/libarchive.a" CACHE FILEPATH "")

# Without Abseil every plugin would build, and refuse named time zones.
set(CMAKE_REQUIRE_FIND_PACKAGE_absl ON CACHE BOOL "")
