# envrack::zones gives trading/zones.hpp the IANA names, where Howard Hinnant's tz library is
# installed. Without it the target is empty, and a named zone is refused.
if(NOT TARGET envrack::zones)
  add_library(envrack::zones INTERFACE IMPORTED GLOBAL)
  if(NOT WIN32)
    find_package(Threads QUIET)
    find_package(date CONFIG QUIET)
  endif()
  if(TARGET date::date-tz)
    target_link_libraries(envrack::zones INTERFACE date::date-tz)
    target_compile_definitions(envrack::zones INTERFACE ENVRACK_NAMED_ZONES)
  endif()
endif()
