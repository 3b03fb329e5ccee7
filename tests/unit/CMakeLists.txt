# One executable, <layer>_tests, for each folder here. `fixtures` holds what several of them share: it is an archive,
# so a test links only the fixtures it uses. Include them as "fixtures/name.h".

find_package(GTest REQUIRED)

function(hearth_test_settings target)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE -fPIE)
  hearth_precompile(${target} tests -fPIE -DGTEST_HAS_PTHREAD=1)
endfunction()

file(GLOB_RECURSE FIXTURE_SOURCES CONFIGURE_DEPENDS fixtures/*.cpp)
if(FIXTURE_SOURCES)
  add_library(test_fixtures STATIC ${FIXTURE_SOURCES})
  target_link_libraries(test_fixtures PRIVATE static_fmt)
  hearth_test_settings(test_fixtures)
  set(FIXTURES test_fixtures)
endif()

add_custom_target(unit_tests)

# The remaining arguments are the layers under test.
function(hearth_test_suite folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.S)
  if(sources)
    add_executable(${folder}_tests ${sources})
    target_link_libraries(${folder}_tests PRIVATE ${FIXTURES} ${ARGN} GTest::gmock_main)
    hearth_test_settings(${folder}_tests)
    add_dependencies(unit_tests ${folder}_tests)
    add_test(NAME ${folder} COMMAND ${folder}_tests)
  endif()
endfunction()

foreach(layer support metadata types gc runtime compiler baseline optimizer tiering diagnostics)
  hearth_test_suite(${layer} hearth_${layer})
endforeach()
hearth_test_suite(backends hearth_baseline hearth_optimizer)
# Nothing refers to the tables of bindings, which the linker gathers.
hearth_test_suite(corelib "$<LINK_LIBRARY:WHOLE_ARCHIVE,hearth_corelib>")
hearth_test_suite(host hearth_host)
set_property(TARGET host_tests PROPERTY LINK_LIBRARY_OVERRIDE_hearth_corelib WHOLE_ARCHIVE)
