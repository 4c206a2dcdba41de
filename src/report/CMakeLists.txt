rlinsight_module(report USES trace config draw LINKS ZLIB::ZLIB nlohmann_json::nlohmann_json)
target_include_directories(rlinsight_report SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
rlinsight_embed(rlinsight_report page_shell ${CMAKE_CURRENT_SOURCE_DIR}/web/shell.html)
rlinsight_pages(rlinsight_report report ${CMAKE_CURRENT_SOURCE_DIR}/web)
