# Functions that define cordon's libraries and programs.

# A translation unit spends longer on the standard library's headers and templates than on a typical source file.
# So a target's files are compiled in batches, and file-local names must be unique within a target. Relative
# paths in the batches let ccache share objects between clones.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
set(CMAKE_UNITY_BUILD_RELOCATABLE ON)

# A list and not a header of the project, whose absolute path would defeat ccache in another clone.
set(CORDON_PRECOMPILED_HEADERS
    <algorithm> <array> <chrono> <format> <functional> <list> <map> <memory> <mutex> <optional> <ranges> <set> <span>
    <stdexcept> <string> <string_view> <thread> <unordered_map> <unordered_set> <utility> <vector>)

file(STRINGS ${CMAKE_SOURCE_DIR}/src/layers.txt CORDON_LAYERS REGEX "^[^#]")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/layers.txt)

# cordon_library([USES library...] [EXCLUDE regex...]): the static library of the current layer, such as
# cordon_git_format for src/git/format. It has every .cpp file below the directory, except those of nested layers, of the
# other platform and of programs (*main.cpp), and those whose relative path matches an EXCLUDE.
function(cordon_library)
  cmake_parse_arguments(ARG "" "" "USES;EXCLUDE" ${ARGN})
  file(RELATIVE_PATH layer ${CMAKE_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE / _ name cordon_${layer})
  set(nested_layers ${CORDON_LAYERS})
  list(FILTER nested_layers INCLUDE REGEX "^${layer}/")
  list(TRANSFORM nested_layers REPLACE "^${layer}/(.*)" "^\\1/")
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
  foreach(excluded "main\\.cpp$" "^${CORDON_OTHER_PLATFORM}/" ${nested_layers} ${ARG_EXCLUDE})
    list(FILTER sources EXCLUDE REGEX "${excluded}")
  endforeach()
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${CMAKE_SOURCE_DIR}/src)
  target_link_libraries(${name} PUBLIC ${ARG_USES})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON)
  cordon_set_product_options(${name})
endfunction()

# cordon_set_product_options(TARGET): the compile options and the precompiled header of the product's code.
function(cordon_set_product_options target)
  # Each of a launch's processes faults the code in anew, so smaller code starts faster. The proxy and
  # the scanners of configuration files have loops over every byte, and the policy over every entry of the home directory.
  if(NOT target MATCHES "^cordon_(base|policy|proxy|proxy_main|tools)$")
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Os>)
  endif()
  # Parts go into the shared library. In a program, the linker removes the indirection.
  target_compile_options(${target} PRIVATE -fPIC $<$<PLATFORM_ID:Linux>:-fno-semantic-interposition>)
  cordon_use_precompiled_header(${target})
endfunction()

# cordon_use_precompiled_header(TARGET [HEADERS header...] [LIBRARIES library...]): precompiles the standard
# headers and HEADERS, with the definitions of LIBRARIES. Targets with equal compile options share the result.
function(cordon_use_precompiled_header target)
  cmake_parse_arguments(ARG "" "" "HEADERS;LIBRARIES" ${ARGN})
  get_target_property(options ${target} COMPILE_OPTIONS)
  string(REPLACE ${CMAKE_SOURCE_DIR} "" key "${options} ${ARG_HEADERS}")
  string(SHA1 key "${key}")
  string(SUBSTRING ${key} 0 8 key)
  set(owner precompiled_${key})
  if(NOT TARGET ${owner})
    set(source ${CMAKE_BINARY_DIR}/${owner}.cpp)
    file(CONFIGURE OUTPUT ${source} CONTENT "")
    add_library(${owner} OBJECT EXCLUDE_FROM_ALL ${source})
    set_target_properties(${owner} PROPERTIES COMPILE_OPTIONS "${options}")
    target_link_libraries(${owner} PRIVATE ${ARG_LIBRARIES})
    target_precompile_headers(${owner} PRIVATE ${CORDON_PRECOMPILED_HEADERS} ${ARG_HEADERS})
  endif()
  target_precompile_headers(${target} REUSE_FROM ${owner})
endfunction()

# cordon_linux_only(SOURCE...): files of a shared directory that are not compiled elsewhere.
function(cordon_linux_only)
  if(APPLE)
    set_source_files_properties(${ARGN} PROPERTIES HEADER_FILE_ONLY ON)
  endif()
endfunction()

# cordon_program(NAME SOURCE library...): an executable of the product or of its build.
function(cordon_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  cordon_set_product_options(${name})
endfunction()

# cordon_helper(NAME SOURCE library...): a program under libexec that cordon starts when it needs it.
function(cordon_helper name source)
  cordon_program(${name} ${source} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CORDON_LIBEXEC})
  install(TARGETS ${name} DESTINATION libexec/cordon)
endfunction()
