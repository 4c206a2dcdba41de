rlinsight_module(visualizers USES model draw io LINKS ZLIB::ZLIB)
target_include_directories(rlinsight_visualizers SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})

rlinsight_embed(rlinsight_visualizers page_shell ${PROJECT_SOURCE_DIR}/src/report/web/shell.html)
rlinsight_pages(rlinsight_visualizers report ${PROJECT_SOURCE_DIR}/src/report/web)
foreach(view timeline heatmap precision memory schedule flame)
  rlinsight_pages(rlinsight_visualizers ${view} ${PROJECT_SOURCE_DIR}/src/views/${view}/web)
endforeach()
