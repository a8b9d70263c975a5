cmake_minimum_required(VERSION 4.4)
project(cordon VERSION 0.1.0 LANGUAGES CXX)
set(CORDON_VERSION_DATE 2027-01-05)

option(CORDON_DEVELOPMENT "Also configure the tests, the benchmarks and the lint" OFF)

set(CORDON_SANITIZERS "" CACHE STRING "The value of -fsanitize, for ./dev sanitize")

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -D_FORTIFY_SOURCE=2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

if(APPLE)
  set(CORDON_PLATFORM macos)
  set(CORDON_OTHER_PLATFORM linux)
else()
  set(CORDON_PLATFORM linux)
  set(CORDON_OTHER_PLATFORM macos)
endif()
include(cmake/${CORDON_PLATFORM}.cmake)

# The build tree is laid out like an installed one, so cordon finds its helpers the same way in both.
set(CORDON_BIN ${CMAKE_BINARY_DIR}/bin)
set(CORDON_LIBEXEC ${CMAKE_BINARY_DIR}/libexec/cordon)

include(cmake/targets.cmake)

foreach(layer ${CORDON_LAYERS})
  if(NOT layer IN_LIST CORDON_OMITTED_LAYERS)
    add_subdirectory(src/${layer})
  endif()
endforeach()

# What `./dev run` builds: cordon, and the helpers that `cordon run` can start.
add_custom_target(runtime)
foreach(program cordon cordon-proxy cordon-inspect cordon-history cordon-journal cordon-undo cordon-ssh-filter cordon-inside)
  if(TARGET ${program})
    add_dependencies(runtime ${program})
  endif()
endforeach()

install(FILES LICENSE README.md CHANGELOG.md DESTINATION share/doc/cordon)
install(DIRECTORY docs/ DESTINATION share/doc/cordon/docs)

if(CORDON_DEVELOPMENT)
  enable_testing()
  add_subdirectory(tests)
endif()

if(APPLE)
  return()
endif()

# After the tests, whose stage target depends on every directory added before them.
add_subdirectory(packaging)

if(CORDON_DEVELOPMENT)
  add_subdirectory(bench)
endif()
