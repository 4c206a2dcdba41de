# cpack reads this once per generator. The component mpi is in neither package: it must be linked with the
# cluster's own MPI.
if(CPACK_SOURCE_PACKAGE_FILE_NAME STREQUAL CPACK_PACKAGE_FILE_NAME)
  return()
elseif(CPACK_GENERATOR STREQUAL "DEB")
  set(components program manual debian)
else()
  set(components manual portable)
endif()

set(CPACK_INSTALL_CMAKE_PROJECTS "")
foreach(component ${components})
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${CPACK_RLINSIGHT_BUILD} rlinsight ${component} /)
endforeach()
