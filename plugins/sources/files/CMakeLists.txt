# Per-cell and per-row code is optimised; what runs once a file is not.
set(once_a_file
  options.cpp plugin.cpp report.cpp
  bars/bars_source.cpp bars/calendar.cpp bars/price_columns.cpp
  bytes/archives.cpp bytes/follow.cpp bytes/inputs.cpp bytes/typed_formats.cpp
  cells/typed_files.cpp
  layout/column_names.cpp layout/header.cpp
  parsing/gather_files.cpp
  tables/table_source.cpp tables/when_known.cpp)
set(per_row
  bars/align_symbols.cpp bars/bar_length.cpp bars/bar_reader.cpp bars/from_trades.cpp
  bars/misleading_stamps.cpp bars/price_mending.cpp bars/session_fit.cpp bars/start_and_end.cpp
  bytes/text_stream.cpp
  cells/frame_reader.cpp cells/numbers.cpp cells/row_reader.cpp cells/text_reader.cpp
  layout/column_survey.cpp layout/time_columns.cpp
  parsing/parsed_rows.cpp parsing/row_parser.cpp parsing/utc_converter.cpp
  times/date_format.cpp times/written_time.cpp)
envrack_ship_plugin(files ${once_a_file} ${per_row})
envrack_together(${per_row})
envrack_cold(${once_a_file})
target_include_directories(plugin_files PRIVATE .)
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
