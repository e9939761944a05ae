option(ENVRACK_CONFORMER "Build the conformer env if RDKit is found" ON)
envrack_absent_plugin(conformer COMPONENTS env:conformer ADVICE
  "It needs RDKit's C++ library: install it (on Debian, apt install librdkit-dev libboost-dev), and build envrack again. ./dev build does both.")

# Debian's RDKit comes with no CMake or pkg-config file.
set(rdkit_found ${ENVRACK_CONFORMER})
set(rdkit_libraries)
find_path(RDKIT_INCLUDE_DIR GraphMol/GraphMol.h PATH_SUFFIXES rdkit)
foreach(part SmilesParse FileParsers DistGeomHelpers ForceFieldHelpers ForceField Fingerprints
             GraphMol DataStructs RDGeometryLib RDGeneral)
  find_library(RDKIT_${part} RDKit${part})
  list(APPEND rdkit_libraries ${RDKIT_${part}})
  if(NOT RDKIT_INCLUDE_DIR OR NOT RDKIT_${part})
    set(rdkit_found OFF)
  endif()
endforeach()
if(NOT rdkit_found)
  return()
endif()

find_package(Boost REQUIRED)
find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
envrack_ship_plugin(conformer ${sources})
target_include_directories(plugin_conformer SYSTEM PRIVATE ${RDKIT_INCLUDE_DIR})
target_link_libraries(plugin_conformer PRIVATE ${rdkit_libraries} Boost::boost Threads::Threads
  envrack::decode)
# RDKit is built with this, and the layout of a class depends on it, but no header defines it.
target_compile_definitions(plugin_conformer PRIVATE RDK_BUILD_THREADSAFE_SSS)
