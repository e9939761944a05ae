option(ENVRACK_PYTHON "Build the Python package, if Python, nanobind and NumPy are there" ON)
if(NOT ENVRACK_PYTHON OR (CMAKE_CROSSCOMPILING AND NOT SKBUILD))
  return()
endif()

# Unless one is named, the interpreter is that of ./dev's virtual environment.
foreach(venv "$ENV{ENVRACK_VENV}" ${PROJECT_SOURCE_DIR}/.venv)
  if(venv AND NOT Python_EXECUTABLE AND EXISTS ${venv}/bin/python)
    set(Python_EXECUTABLE ${venv}/bin/python)
  endif()
endforeach()
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
      "import nanobind, numpy; print(nanobind.cmake_dir(), numpy.get_include(), sep=';', end='')"
    OUTPUT_VARIABLE folders ERROR_QUIET)
endif()
if(NOT folders)
  if(SKBUILD)
    message(FATAL_ERROR "The wheel needs Python's headers, nanobind and NumPy")
  endif()
  message(STATUS "No Python package: it needs Python's headers, nanobind and NumPy")
  return()
endif()
list(POP_FRONT folders nanobind_folder numpy_folder)
include(${nanobind_folder}/nanobind-config.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(envrack_python NB_DOMAIN envrack NB_SUPPRESS_WARNINGS NOMINSIZE NOSTRIP ${sources})
target_include_directories(envrack_python SYSTEM PRIVATE ${numpy_folder})
target_link_libraries(envrack_python PRIVATE envrack_check envrack_component_checks envrack_runtime)
target_compile_definitions(envrack_python PRIVATE ENVRACK_RELEASE="${PROJECT_VERSION}")
if(NOT MSVC)
  target_compile_options(nanobind-static PRIVATE -w -O1)  # Not ours to mend, and slow to build.
endif()

if(SKBUILD)
  set_target_properties(envrack_python PROPERTIES OUTPUT_NAME _native)
  install(TARGETS envrack_python DESTINATION .)
  return()
endif()

# With PYTHONPATH=BUILD/python, the package imports from the build tree and follows edits.
set(package ${PROJECT_BINARY_DIR}/python/envrack)
set_target_properties(envrack_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/envrack envrack/*)
foreach(file IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/envrack/${file} ${package}/${file}
    SYMBOLIC COPY_ON_ERROR)
endforeach()

# The package's commands, where `envrack NAME` looks for them.
foreach(module _collect _domains.trading.gap _evaluate _helper _report _serve _train)
  string(REGEX MATCH "[a-z]+$" command ${module})
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/bin/envrack-${command} @ONLY CONTENT [[#!/bin/sh
PYTHONPATH="@PROJECT_BINARY_DIR@/python${PYTHONPATH:+:$PYTHONPATH}" \
  exec "@Python_EXECUTABLE@" -P -m envrack.@module@ "$@"
]])
  file(CHMOD ${PROJECT_BINARY_DIR}/bin/envrack-${command} PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endforeach()
