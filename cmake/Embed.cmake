# rlinsight_embed(TARGET SYMBOL FILE)
# Puts FILE into the binary. Declare `namespace rlinsight::embedded { std::string_view SYMBOL(); }` to read it.
function(rlinsight_embed target symbol file)
  set(source ${PROJECT_BINARY_DIR}/embedded/${symbol}.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file} SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${source})
endfunction()
