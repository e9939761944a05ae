# Cross-builds for Windows with MinGW. Debian has no Windows builds of our dependencies, so
# `./dev test-windows` gathers their portable sources in build/windows-sources, and the modules
# beside this file make targets of them.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)

get_filename_component(WINDOWS_SOURCES ${CMAKE_CURRENT_LIST_DIR}/../../build/windows-sources ABSOLUTE)
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${WINDOWS_SOURCES}/include)
set(CMAKE_PROJECT_envrack_INCLUDE ${CMAKE_CURRENT_LIST_DIR}/decode.cmake)
set(CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
set(CMAKE_FIND_ROOT_PATH ${WINDOWS_SOURCES})
set(CMAKE_INCLUDE_PATH /include)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
