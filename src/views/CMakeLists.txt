# rlinsight_view(NAME [USES module...] [LINKS library...])
# Builds the current folder as the module NAME, with the pages of its web/ folder.
function(rlinsight_view name)
  cmake_parse_arguments(ARG "" "" "USES;LINKS" ${ARGN})
  rlinsight_module(${name} USES report ${ARG_USES} LINKS ${ARG_LINKS})
  rlinsight_pages(rlinsight_${name} ${name} ${CMAKE_CURRENT_SOURCE_DIR}/web)
endfunction()

file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM lists REPLACE "/.*" "" OUTPUT_VARIABLE views)
foreach(view ${views})
  add_subdirectory(${view})
endforeach()
set(RLINSIGHT_VIEWS ${views} PARENT_SCOPE)
