# Per-cell and per-row code is optimised; what runs once a file is not.
set(once_a_file
  archives.cpp bar_layout.cpp bars.cpp follow.cpp gather.cpp header.cpp inputs.cpp names.cpp options.cpp
  plugin.cpp report.cpp table.cpp table_times.cpp)
set(per_row
  align.cpp bar_mending.cpp bar_reader.cpp bar_times.cpp date_format.cpp numbers.cpp period.cpp rows.cpp sheet.cpp
  sheet_reader.cpp stamper.cpp stamp_doubts.cpp survey.cpp text_stream.cpp time_columns.cpp times.cpp
  trades.cpp)
envrack_ship_plugin(files ${once_a_file} ${per_row})
envrack_together(${per_row})
envrack_cold(${once_a_file})
target_link_libraries(plugin_files PRIVATE envrack::zones)

# Without one of these, a file that needs it is refused with the reason.
if(NOT WIN32)
  find_package(Iconv QUIET)
  find_package(ZLIB QUIET)
  find_path(MINIZIP_INCLUDE_DIR unzip.h PATH_SUFFIXES minizip)
  find_library(MINIZIP_LIBRARY minizip)
endif()
if(Iconv_FOUND)
  target_link_libraries(plugin_files PRIVATE Iconv::Iconv)
  target_compile_definitions(plugin_files PRIVATE ENVRACK_ICONV)
endif()
if(ZLIB_FOUND)
  target_link_libraries(plugin_files PRIVATE ZLIB::ZLIB)
  target_compile_definitions(plugin_files PRIVATE ENVRACK_GZIP)
endif()
if(ZLIB_FOUND AND MINIZIP_INCLUDE_DIR AND MINIZIP_LIBRARY)
  target_include_directories(plugin_files SYSTEM PRIVATE ${MINIZIP_INCLUDE_DIR})
  target_link_libraries(plugin_files PRIVATE ${MINIZIP_LIBRARY})
  target_compile_definitions(plugin_files PRIVATE ENVRACK_ZIP)
endif()
