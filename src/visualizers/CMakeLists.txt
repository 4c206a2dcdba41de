rlinsight_module(visualizers USES model draw io LINKS ZLIB::ZLIB)
target_include_directories(rlinsight_visualizers SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})

add_dependencies(rlinsight_visualizers rlinsight_web)
rlinsight_embed(rlinsight_visualizers page_shell ${PROJECT_SOURCE_DIR}/src/web/common/shell.html)
foreach(view ${RLINSIGHT_WEB_VIEWS})
  rlinsight_embed(rlinsight_visualizers ${view}_script ${PROJECT_BINARY_DIR}/src/web/${view}.js)
  rlinsight_embed(rlinsight_visualizers ${view}_style ${PROJECT_BINARY_DIR}/src/web/${view}.css)
endforeach()
