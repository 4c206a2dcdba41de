# Toolchain file for Debian's aarch64 cross compiler. RLINSIGHT_SYSROOT is a folder that cmake/sysroot.sh has filled.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)  # notes on how g++ 9 passed arguments

if(NOT IS_DIRECTORY "${RLINSIGHT_SYSROOT}/usr/lib/aarch64-linux-gnu")
  message(FATAL_ERROR "Run `bash cmake/sysroot.sh FOLDER`, and give its absolute path as -DRLINSIGHT_SYSROOT=FOLDER.")
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES RLINSIGHT_SYSROOT)
set(CMAKE_SYSROOT ${RLINSIGHT_SYSROOT})
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${CMAKE_SYSROOT})

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig)
# The sysroot has no MPI, and the host's must not be taken for it.
set(CMAKE_DISABLE_FIND_PACKAGE_MPI ON)
