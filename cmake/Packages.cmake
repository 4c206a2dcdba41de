# What cpack makes. Both packages hold the one ordinary build; package_contents.cmake picks the components of each.
set(CPACK_GENERATOR "")
if(TARGET rlinsight-launcher)
  list(APPEND CPACK_GENERATOR TGZ)
endif()
# Only the system's own libraries tell which packages a .deb depends on.
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS AND NOT CMAKE_CROSSCOMPILING)
  list(APPEND CPACK_GENERATOR DEB)
endif()
if(NOT CPACK_GENERATOR)
  return()
endif()

set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/package_contents.cmake)
set(CPACK_RLINSIGHT_BUILD ${PROJECT_BINARY_DIR})
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME rlinsight-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The rlinsight authors")
set(CPACK_PACKAGE_DESCRIPTION "\
rlinsight reads the profiles of a reinforcement-learning run, from GPUs or
Ascend NPUs, and says why the step was slow. It also shows expert load, device
memory, numerical faults, pipeline bubbles and flame graphs.")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "/node_modules/" "^${PROJECT_SOURCE_DIR}/(build[^/]*|output)/")
include(CPack)
