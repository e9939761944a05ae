# envrack::decode, from uchardet's sources and an iconv that stands on Windows' own code pages.
file(GLOB_RECURSE decode_sources ${WINDOWS_SOURCES}/decode/*.c ${WINDOWS_SOURCES}/decode/*.cpp)
add_library(windows_decode STATIC ${decode_sources})
target_compile_options(windows_decode PRIVATE -w -O0)
target_compile_definitions(windows_decode PRIVATE VERSION="")
file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/decode/iconv.h CONTENT [[
#pragma once
#include <cstddef>
using iconv_t = void*;
extern "C" iconv_t iconv_open(const char* to, const char* from);
extern "C" int iconv_close(iconv_t);
extern "C" std::size_t iconv(iconv_t, char** from, std::size_t* left, char** to, std::size_t* room);
]])
target_include_directories(windows_decode SYSTEM INTERFACE
  ${CMAKE_BINARY_DIR}/decode ${WINDOWS_SOURCES}/decode)
add_library(envrack::decode ALIAS windows_decode)
