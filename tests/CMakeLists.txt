find_package(GTest REQUIRED)

# Optimising the tests would double their build time, and their run time is spent in cordon.
add_compile_options(-O0 -U_FORTIFY_SOURCE)

# cordon_test_program(TIER library...): the program TIER_tests from the directory TIER, and a CTest test with that label.
# tests/run lists and schedules the test cases, so the build discovers none.
function(cordon_test_program tier)
  set(name ${tier}_tests)
  file(GLOB sources CONFIGURE_DEPENDS ${tier}/*.cpp)
  add_executable(${name} EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON)
  cordon_use_precompiled_header(${name} HEADERS <gmock/gmock.h> <gtest/gtest.h> LIBRARIES GTest::gmock)

  add_test(NAME build_${name} COMMAND ${CMAKE_COMMAND} --build ${CMAKE_BINARY_DIR} --target ${name})
  if(APPLE) # tests/run needs GNU tools.
    add_test(NAME ${name} COMMAND ${name})
  else()
    add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${CMAKE_BINARY_DIR} --tier ${tier})
  endif()
  set_tests_properties(build_${name} PROPERTIES FIXTURES_SETUP ${name} RUN_SERIAL ON)
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED ${name} RUN_SERIAL ON LABELS ${tier})
endfunction()

cordon_test_program(unit GTest::gtest_main)
foreach(layer git_sanitize proxy sandbox_macos_seatbelt agent doctor)
  target_link_libraries(unit_tests PRIVATE cordon_${layer})
endforeach()

# The other tiers need Linux namespaces. On macOS, tests/smoke_test.sh tests the real program.
cordon_linux_only(unit/apparmor_test.cpp unit/broker_test.cpp unit/confined_parser_test.cpp
                  unit/control_group_test.cpp unit/filter_test.cpp unit/git_index_test.cpp
                  unit/host_fix_test.cpp unit/isolation_mode_test.cpp unit/journal_format_test.cpp unit/procfs_test.cpp
                  unit/provenance_log_test.cpp
                  unit/provenance_trust_test.cpp unit/ssh_messages_test.cpp)
if(APPLE)
  return()
endif()

find_package(rapidcheck REQUIRED)
target_link_libraries(unit_tests PRIVATE rapidcheck cordon_git_provenance_service cordon_ssh)

set(stage ${CMAKE_BINARY_DIR}/stage)
add_custom_target(stage COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/stage.sh ${CMAKE_SOURCE_DIR} ${CMAKE_BINARY_DIR} ${stage}
                  VERBATIM)
get_property(directories DIRECTORY ${CMAKE_SOURCE_DIR} PROPERTY SUBDIRECTORIES)
list(REMOVE_ITEM directories ${CMAKE_CURRENT_SOURCE_DIR})
foreach(directory ${directories})
  get_property(targets DIRECTORY ${directory} PROPERTY BUILDSYSTEM_TARGETS)
  add_dependencies(stage ${targets})
endforeach()

# Each file in probe/ is a static program on the tests' PATH.
file(GLOB probes CONFIGURE_DEPENDS probe/*.cpp)
foreach(source ${probes})
  cmake_path(GET source STEM name)
  add_executable(probe_${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(probe_${name} PRIVATE cordon_ipc -static)
  set_target_properties(probe_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${stage}/probe)
  cordon_use_precompiled_header(probe_${name})
  add_dependencies(stage probe_${name})
endforeach()

add_executable(threaded_host EXCLUDE_FROM_ALL library/threaded_host.cpp)
target_link_libraries(threaded_host PRIVATE libcordon)
set_target_properties(threaded_host PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${stage}/probe SKIP_BUILD_RPATH ON)
add_dependencies(stage threaded_host)

# The tests build the examples from the install. This target is for the lint.
add_executable(example EXCLUDE_FROM_ALL ../examples/confine.cpp)
target_link_libraries(example PRIVATE libcordon)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC EXCLUDE_FROM_ALL ${sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
set_source_files_properties(support/test_environment.cpp PROPERTIES COMPILE_DEFINITIONS CORDON_STAGE="${stage}")
target_link_libraries(test_support PUBLIC cordon_ipc)
set_target_properties(test_support PROPERTIES UNITY_BUILD ON)
cordon_use_precompiled_header(test_support)

# Debian's CMake files for JsonCpp are too old for CMake 4.
find_path(JSONCPP_HEADERS json/json.h PATH_SUFFIXES jsoncpp REQUIRED)
set_source_files_properties(integration/schema_test.cpp PROPERTIES COMPILE_OPTIONS -isystem${JSONCPP_HEADERS})
cordon_test_program(integration test_support cordon_permissions cordon_session jsoncpp)
add_dependencies(integration_tests stage)

cordon_test_program(compatibility test_support)
add_dependencies(compatibility_tests stage)

# For the lint; see cmake/sanitizers.cmake.
add_library(linted_sanitizer_options STATIC EXCLUDE_FROM_ALL sanitize/options.cpp)

# Only the `fuzz` preset links this. The others compile it, for the lint.
file(GLOB sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_executable(fuzz_parsers EXCLUDE_FROM_ALL ${sources})
target_link_libraries(fuzz_parsers PRIVATE cordon_agent cordon_git_provenance_service cordon_git_sanitize
                      cordon_permissions cordon_proxy cordon_ssh -fsanitize=fuzzer)
