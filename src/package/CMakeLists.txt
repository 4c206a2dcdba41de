# Everything that is installed beside the program. The components `portable` and `debian` are only for cpack.
set(here ${CMAKE_CURRENT_SOURCE_DIR})

add_executable(rlinsight-manual manual_main.cpp man_page.cpp completion.cpp)
rlinsight_target_defaults(rlinsight-manual)
target_compile_definitions(rlinsight-manual PRIVATE RLINSIGHT_VERSION="${PROJECT_VERSION}")
target_compile_options(rlinsight-manual PRIVATE -O0)  # it runs once
target_link_libraries(rlinsight-manual PRIVATE rlinsight_app)
rlinsight_embed(rlinsight-manual completion_script ${here}/completion.sh)
set_target_properties(rlinsight-manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_custom_command(OUTPUT rlinsight.1 rlinsight.bash
  COMMAND rlinsight --help > help.txt
  COMMAND rlinsight-manual man < help.txt > rlinsight.1
  COMMAND rlinsight-manual completion < help.txt > rlinsight.bash
  DEPENDS rlinsight rlinsight-manual
  COMMENT "Writing the man page and the completion"
  VERBATIM)

# One file of each package whose headers or data end up inside the program.
set(compiled_in ${fmt_CONFIG} ${spdlog_CONFIG} ${yaml-cpp_CONFIG} ${nlohmann_json_CONFIG}
  ${Eigen3_CONFIG} ${PROTOZERO_INCLUDE_DIR}/protozero/pbf_writer.hpp ${Boost_CONFIG} ${ICU_COMMON_LIBRARY}
  ${ARCHIVE_LIBRARY} ${RLINSIGHT_FONT} ${RLINSIGHT_BOLD_FONT})
if(RLINSIGHT_CJK_FONT)
  list(APPEND compiled_in ${RLINSIGHT_CJK_FONT})
endif()
add_custom_command(OUTPUT THIRD-PARTY-NOTICES
  COMMAND ${CMAKE_COMMAND} -E env SYSROOT=${CMAKE_SYSROOT} bash ${here}/notices.sh ${compiled_in} > THIRD-PARTY-NOTICES
  DEPENDS notices.sh ${PROJECT_SOURCE_DIR}/src/draw/colormaps-licenses.txt ${compiled_in}
  COMMENT "Collecting the licence texts"
  VERBATIM)
add_custom_target(rlinsight_manual ALL DEPENDS rlinsight.1 rlinsight.bash THIRD-PARTY-NOTICES)

install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rlinsight.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT manual)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rlinsight.bash RENAME rlinsight
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT manual)
# The layout is the repository's, so that the links between the pages hold.
install(FILES ../../README.md ../../LICENSE ../../NOTICE ${CMAKE_CURRENT_BINARY_DIR}/THIRD-PARTY-NOTICES
  TYPE DOC COMPONENT manual)
install(DIRECTORY ../../docs ../../configs TYPE DOC COMPONENT manual)
# The other examples need a checkout.
install(FILES ../../examples/pp_simulation.yaml ../../examples/slurm.sh
  DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples COMPONENT manual)

# Debian's policy wants a file named copyright, and compressed man pages.
install(FILES ../../NOTICE RENAME copyright TYPE DOC COMPONENT debian EXCLUDE_FROM_ALL)
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY
  COMMAND gzip -9n \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_MANDIR}/man1/rlinsight.1\")"
  COMPONENT debian EXCLUDE_FROM_ALL)

include(CheckLinkerFlag)
check_linker_flag(CXX -static-pie RLINSIGHT_LINKS_STATICALLY)
if(NOT RLINSIGHT_LINKS_STATICALLY)
  message(STATUS "Without the static C and C++ libraries, cpack makes no .tar.gz")
  return()
endif()

add_executable(rlinsight-launcher launcher_main.cpp)
rlinsight_target_defaults(rlinsight-launcher)
target_link_options(rlinsight-launcher PRIVATE -static-pie -Wl,--gc-sections)
set_target_properties(rlinsight-launcher PROPERTIES OUTPUT_NAME rlinsight POSITION_INDEPENDENT_CODE ON
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/launcher)

install(TARGETS rlinsight-launcher DESTINATION bin COMPONENT portable EXCLUDE_FROM_ALL)
install(TARGETS rlinsight DESTINATION lib/rlinsight COMPONENT portable EXCLUDE_FROM_ALL)
configure_file(portable.cmake.in portable.cmake.in @ONLY)
file(GENERATE OUTPUT portable.cmake INPUT ${CMAKE_CURRENT_BINARY_DIR}/portable.cmake.in)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/portable.cmake COMPONENT portable EXCLUDE_FROM_ALL)
