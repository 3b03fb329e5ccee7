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
  target_link_libraries(test_fixtures PRIVATE ${FMT_LIBRARY})
  hearth_test_settings(test_fixtures)
  set(FIXTURES test_fixtures)
endif()

add_custom_target(unit_tests)
foreach(layer support metadata types gc runtime compiler baseline optimizer tiering corelib host)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp ${layer}/*.S)
  if(sources)
    add_executable(${layer}_tests ${sources})
    target_link_libraries(${layer}_tests PRIVATE ${FIXTURES} hearth_${layer} GTest::gmock_main)
    hearth_test_settings(${layer}_tests)
    add_dependencies(unit_tests ${layer}_tests)
    add_test(NAME ${layer} COMMAND ${layer}_tests)
  endif()
endforeach()
