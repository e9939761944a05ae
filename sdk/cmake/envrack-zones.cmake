# envrack::zones gives trading/find_zone.hpp the IANA names, where Abseil, which carries cctz, is
# installed. Without it the target is empty, and a named zone is refused.
if(NOT TARGET envrack::zones)
  add_library(envrack::zones INTERFACE IMPORTED GLOBAL)
  if(NOT WIN32)
    find_package(absl CONFIG QUIET)
  endif()
  if(TARGET absl::time)
    target_link_libraries(envrack::zones INTERFACE absl::time ${CMAKE_DL_LIBS})
    target_compile_definitions(envrack::zones INTERFACE ENVRACK_NAMED_ZONES)
  endif()
endif()
