# Most of a source's compile time goes on headers and templates that its neighbours use too. So the
# sources of a target are compiled as one unit, and two of them cannot use one private name.
option(ENVRACK_UNITS "Compile the sources of each target as one unit" ON)

# Replaces a target's C++ sources with one file that includes them. CMake's own unity builds write
# absolute paths, with which no two checkouts can share ccache's work.
function(envrack_make_unit target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(source_dir ${target} SOURCE_DIR)
  get_target_property(binary_dir ${target} BINARY_DIR)
  set(members)
  set(text)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${source_dir} OUTPUT_VARIABLE path)
    get_property(own_options SOURCE ${path} TARGET_DIRECTORY ${target} PROPERTY COMPILE_OPTIONS)
    if(path MATCHES "\\.cpp$" AND NOT own_options)
      list(APPEND members ${source})
      file(RELATIVE_PATH path ${binary_dir} ${path})
      string(APPEND text "#include \"${path}\"\n")
    endif()
  endforeach()
  list(LENGTH members count)
  if(count LESS 2)
    return()
  endif()

  set(unit ${binary_dir}/${target}.unit.cpp)
  file(CONFIGURE OUTPUT ${unit} CONTENT "@text@" @ONLY)
  set_property(SOURCE ${unit} TARGET_DIRECTORY ${target} PROPERTY COMPILE_OPTIONS
    $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)  # GCC takes the members for headers.
  list(REMOVE_ITEM sources ${members})
  set_property(TARGET ${target} PROPERTY SOURCES ${sources} ${unit})
endfunction()

# Makes the unit of every target in and below a folder.
function(envrack_make_units folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  # These are not ours, so their names may collide.
  list(FILTER targets EXCLUDE REGEX "^(nanobind-static|windows_.*)$")
  foreach(target IN LISTS targets)
    envrack_make_unit(${target})
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(below IN LISTS folders)
    envrack_make_units(${below})
  endforeach()
endfunction()
