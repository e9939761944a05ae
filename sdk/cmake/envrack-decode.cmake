# envrack::decode has what kit/decode.hpp needs: iconv and uchardet.
if(NOT TARGET envrack::decode)
  find_package(Iconv REQUIRED)
  find_path(UCHARDET_INCLUDE_DIR uchardet/uchardet.h REQUIRED)
  find_library(UCHARDET_LIBRARY uchardet REQUIRED)
  add_library(envrack::decode INTERFACE IMPORTED GLOBAL)
  target_include_directories(envrack::decode INTERFACE ${UCHARDET_INCLUDE_DIR} ${Iconv_INCLUDE_DIRS})
  target_link_libraries(envrack::decode INTERFACE ${UCHARDET_LIBRARY} ${Iconv_LIBRARIES})
endif()
