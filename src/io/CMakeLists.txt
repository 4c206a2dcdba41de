rlinsight_module(io USES base LINKS ZLIB::ZLIB PkgConfig::DEFLATE SQLite::SQLite3 PkgConfig::MINIZIP
  icu_common archive_reader)
target_compile_definitions(rlinsight_io PRIVATE ZLIB_CONST)
if(RLINSIGHT_ISAL AND ISAL_FOUND)
  target_link_libraries(rlinsight_io PRIVATE PkgConfig::ISAL)
  target_compile_definitions(rlinsight_io PRIVATE RLINSIGHT_HAS_ISAL)
endif()
