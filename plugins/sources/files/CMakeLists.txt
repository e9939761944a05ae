# Per-cell and per-row code is optimised; what runs once a file is not.
set(once_a_file
  options.cpp plugin.cpp report.cpp
  bars/bars_source.cpp bars/calendar.cpp bars/price_columns.cpp
  bytes/follow.cpp bytes/inputs.cpp bytes/typed_formats.cpp
  cells/typed_files.cpp
  layout/column_names.cpp layout/header.cpp layout/symbol_list.cpp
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
target_link_libraries(plugin_files PRIVATE envrack::decode envrack::zones)

option(ENVRACK_STATIC_LIBARCHIVE "Link only the parts of libarchive that are used" OFF)
if(NOT WIN32)
  find_package(LibArchive QUIET)
  find_package(ZLIB QUIET)
endif()
if(LibArchive_FOUND AND ZLIB_FOUND)
  set(unpacking bytes/archives.cpp bytes/compressed.cpp)
  # The shared library needs libxml2 and so ICU, which would add 15 MB to a wheel.
  if(ENVRACK_STATIC_LIBARCHIVE)
    target_link_libraries(plugin_files PRIVATE -l:libarchive.a bz2 lzma nettle zstd ZLIB::ZLIB)
  else()
    target_link_libraries(plugin_files PRIVATE LibArchive::LibArchive ZLIB::ZLIB)
  endif()
else()
  set(unpacking bytes/no_unpacking.cpp)
endif()
target_sources(plugin_files PRIVATE ${unpacking})
envrack_cold(${unpacking})
