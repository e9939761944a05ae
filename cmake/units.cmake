# Most of a source's compile time goes on headers and templates that its neighbours use too. So a
# target's marked sources are compiled as one unit, and two of them cannot use one private name.
option(ENVRACK_UNITS "Compile the marked sources of a target as one unit" ON)

# envrack_together(SOURCE...) marks optimised code.
function(envrack_together)
  set_property(SOURCE ${ARGN} PROPERTY ENVRACK_UNIT optimised)
endfunction()

# envrack_cold(SOURCE...) marks code that never runs in a step, which is optimised only lightly.
function(envrack_cold)
  set_property(SOURCE ${ARGN} PROPERTY ENVRACK_UNIT cold)
  if(NOT MSVC AND NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
    set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS -Og)
  endif()
endfunction()

# Replaces the sources of a target that carry a mark with one file that includes them. CMake's own
# unity builds would not do: they skip sources with options, and their paths defeat ccache.
function(envrack_make_unit target mark)
  get_target_property(sources ${target} SOURCES)
  get_target_property(source_dir ${target} SOURCE_DIR)
  get_target_property(binary_dir ${target} BINARY_DIR)
  set(members)
  set(text)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${source_dir} OUTPUT_VARIABLE path)
    foreach(property ENVRACK_UNIT COMPILE_OPTIONS COMPILE_DEFINITIONS)
      get_property(${property} SOURCE ${path} TARGET_DIRECTORY ${target} PROPERTY ${property})
    endforeach()
    # A source with settings of its own stays apart.
    if(ENVRACK_UNIT STREQUAL mark AND "${COMPILE_OPTIONS}${COMPILE_DEFINITIONS}" MATCHES "^(-Og)?$")
      set(options ${COMPILE_OPTIONS})
      list(APPEND members ${source})
      file(RELATIVE_PATH path ${binary_dir} ${path})
      string(APPEND text "#include \"${path}\"\n")
    endif()
  endforeach()
  list(LENGTH members count)
  if(count LESS 2)
    return()
  endif()

  set(unit ${binary_dir}/${target}.${mark}.unit.cpp)
  file(CONFIGURE OUTPUT ${unit} CONTENT "@text@" @ONLY)
  set_property(SOURCE ${unit} TARGET_DIRECTORY ${target} PROPERTY COMPILE_OPTIONS
    ${options} $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)  # GCC takes them for headers.
  list(REMOVE_ITEM sources ${members})
  set_property(TARGET ${target} PROPERTY SOURCES ${sources} ${unit})
endfunction()

# Makes the units of every target in and below a folder.
function(envrack_make_units folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    # The cold unit goes last, since the linker keeps the first copy of an inline function.
    envrack_make_unit(${target} optimised)
    envrack_make_unit(${target} cold)
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(below IN LISTS folders)
    envrack_make_units(${below})
  endforeach()
endfunction()
