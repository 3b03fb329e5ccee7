cmake_minimum_required(VERSION 3.25)
project(hearth VERSION 0.1.0 LANGUAGES CXX ASM)

option(HEARTH_TESTS "Build the unit tests" ON)

include(cmake/toolchain.cmake)
include(cmake/layers.cmake)
include(cmake/llvm.cmake)

find_package(asmjit REQUIRED)
find_library(XXHASH_LIBRARY libxxhash.a REQUIRED)
find_library(MD_LIBRARY libmd.a REQUIRED)

# Debian's {fmt} is a shared library, which every start would have to load, so its headers are compiled once here.
add_library(static_fmt STATIC cmake/static_fmt.cpp)
target_compile_options(static_fmt PRIVATE -fPIC)

# A layer may include the layers it names here and those below them, and no other.
hearth_layer(support     USES static_fmt ${XXHASH_LIBRARY})
hearth_layer(metadata    USES hearth_support ${MD_LIBRARY})
hearth_layer(types       USES hearth_metadata)
hearth_layer(gc          USES hearth_types)
hearth_layer(runtime     USES hearth_gc)
hearth_layer(compiler    USES hearth_runtime)
hearth_layer(baseline    USES hearth_compiler asmjit::asmjit)
hearth_layer(optimizer   USES hearth_compiler static_llvm
             PRECOMPILE llvm OPTIONS -fPIC -isystem ${LLVM_INCLUDE_DIR})
hearth_layer(tiering     USES hearth_baseline)
hearth_layer(corelib     USES hearth_tiering)
hearth_layer(diagnostics USES hearth_corelib)
hearth_layer(host        USES hearth_diagnostics)

target_include_directories(hearth_optimizer SYSTEM INTERFACE ${LLVM_INCLUDE_DIR})
target_compile_definitions(hearth_host PRIVATE HEARTH_VERSION="${PROJECT_VERSION}")

# The executable holds every layer but the optimizer, whole, and exports them to it. Both use the shared libstdc++, so
# exceptions cross between them; ICU loads that library at start-up in any case.
set(RESIDENT_LAYERS host diagnostics corelib tiering baseline compiler runtime gc types metadata support)
list(TRANSFORM RESIDENT_LAYERS PREPEND hearth_)
add_executable(hearth src/host/main.cpp)
target_link_libraries(hearth PRIVATE ${RESIDENT_LAYERS})
list(JOIN RESIDENT_LAYERS "," WHOLE_LAYERS)
set_property(TARGET hearth PROPERTY LINK_LIBRARY_OVERRIDE "WHOLE_ARCHIVE,${WHOLE_LAYERS}")
target_link_options(hearth PRIVATE "LINKER:--export-dynamic-symbol=_Z*6hearth*" "LINKER:--export-dynamic-symbol=hearth*")

# Tiering loads this when the first method is hot, so that a short run never pays for LLVM.
add_library(hearth-optimizer MODULE $<TARGET_OBJECTS:hearth_optimizer>)
target_link_libraries(hearth-optimizer PRIVATE static_llvm static_fmt)
# Its copy of LLVM is private, even if the program loads another.
target_link_options(hearth-optimizer PRIVATE LINKER:-z,pack-relative-relocs
                    "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/optimizer.map")
set_property(TARGET hearth-optimizer PROPERTY LINKER_LANGUAGE CXX)

# The executable finds the module at ../lib, whatever the system's library folder is.
install(TARGETS hearth RUNTIME DESTINATION bin)
install(TARGETS hearth-optimizer LIBRARY DESTINATION lib)

if(HEARTH_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
