# Declares `static_llvm`. The shared libLLVM holds every target and needs Z3, libxml2 and ICU: with it, the first
# optimized method arrives 9 ms later and the process is 32 MB larger.

find_program(LLVM_CONFIG llvm-config-22 REQUIRED)

function(ask_llvm_config variable)
  execute_process(COMMAND ${LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE answer COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(answer UNIX_COMMAND "${answer}")
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()

ask_llvm_config(LLVM_INCLUDE_DIR --includedir)
ask_llvm_config(LLVM_ARCHIVES --link-static --libfiles passes x86codegen x86disassembler)
find_library(ZLIB_LIBRARY libz.so.1 REQUIRED)
find_library(ZSTD_LIBRARY libzstd.so.1 REQUIRED)

add_library(static_llvm INTERFACE)
target_link_libraries(static_llvm INTERFACE ${LLVM_ARCHIVES} ${ZLIB_LIBRARY} ${ZSTD_LIBRARY})
