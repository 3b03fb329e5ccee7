# Compiler and linker settings that hold for every target.

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/archives)

# The stack walker follows frame pointers through the runtime's own frames, and CoreLib reinterprets memory freely.
set(HEARTH_CXX_OPTIONS
    -std=c++20 -Wall -Wextra -Werror -fno-omit-frame-pointer -fno-strict-aliasing -ffunction-sections -fdata-sections)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${HEARTH_CXX_OPTIONS}>")
include_directories(${PROJECT_SOURCE_DIR}/src)

# The code cache tells builds apart by their ids.
add_link_options(-fuse-ld=lld-22 LINKER:--build-id LINKER:--gc-sections LINKER:--as-needed LINKER:-z,noexecstack)
string(APPEND CMAKE_EXE_LINKER_FLAGS " -pie")

# Paths are hashed relative to the source tree, so that several checkouts share one cache.
find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()
