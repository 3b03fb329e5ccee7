# Makes `target` use cmake/precompiled/<name>.h. The remaining arguments are the options that the target is
# compiled with. CMake's own precompiled headers record the path of the checkout, which defeats ccache; read from
# standard input in the root directory, the header compiles to the same bytes everywhere.
function(hearth_precompile target name)
  set(headers ${PROJECT_SOURCE_DIR}/cmake/precompiled/standard.h ${PROJECT_SOURCE_DIR}/cmake/precompiled/${name}.h)
  list(REMOVE_DUPLICATES headers)
  set(output ${PROJECT_BINARY_DIR}/${name}.pch)
  if(NOT TARGET precompile_${name})
    separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS}")
    add_custom_command(
      OUTPUT ${output}
      COMMAND cat ${headers} | ${CMAKE_CXX_COMPILER} ${flags} ${HEARTH_CXX_OPTIONS} ${ARGN} -fpch-instantiate-templates
              -Xclang -fno-pch-timestamp -x c++-header - -o ${output}
      DEPENDS ${headers}
      WORKING_DIRECTORY /
      COMMENT "Precompiling ${name}.h")
    add_custom_target(precompile_${name} DEPENDS ${output})
  endif()
  add_dependencies(${target} precompile_${name})
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-include-pch;${output}>")
  get_target_property(sources ${target} SOURCES)
  set_source_files_properties(${sources} PROPERTIES OBJECT_DEPENDS ${output})
endfunction()

# Declares the static library hearth_<folder> of the sources in src/<folder>.
function(hearth_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 LAYER "" "PRECOMPILE" "USES;OPTIONS")
  if(NOT LAYER_PRECOMPILE)
    set(LAYER_PRECOMPILE standard)
    set(LAYER_OPTIONS -fPIE)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${folder}/*.cpp src/${folder}/*.S)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  if(NOT sources)
    set(sources ${PROJECT_BINARY_DIR}/empty_${folder}.cpp)
    file(CONFIGURE OUTPUT ${sources} CONTENT "")
  endif()
  add_library(hearth_${folder} STATIC ${sources})
  target_link_libraries(hearth_${folder} PUBLIC ${LAYER_USES})
  target_compile_options(hearth_${folder} PRIVATE ${LAYER_OPTIONS})
  hearth_precompile(hearth_${folder} ${LAYER_PRECOMPILE} ${LAYER_OPTIONS})
endfunction()
