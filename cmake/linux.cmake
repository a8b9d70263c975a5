# How cordon is compiled and linked on Linux.

# Cross compilers are released later than native ones.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16 AND NOT CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "cordon needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Put a newer c++ on PATH or in CXX, and remove ${CMAKE_BINARY_DIR}.")
endif()

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -Werror
                    -fPIE -fstack-protector-strong -ffunction-sections -fdata-sections)
# GCC treats the files of a unity batch as headers. It would warn of their file-local types in coroutine frames,
# and not of their unused constants.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage;-Wunused-const-variable=2>")
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-Wl,--gc-sections,-z,relro,-z,now $<$<CONFIG:Release>:-Wl,--strip-debug>)

# A GCC that was built for an older C library references these symbols weakly. A static link would omit them, and the
# C++ library would then start no thread and take no lock.
foreach(name create detach join once key_create key_delete getspecific setspecific mutex_lock mutex_unlock
             cond_broadcast cond_destroy cond_signal cond_wait rwlock_rdlock rwlock_wrlock rwlock_unlock)
  add_link_options(LINKER:--undefined=pthread_${name})
endforeach()

# Loading shared libraries would take longer than setting up the sandbox does.
set(CORDON_LINK_STATIC -static-pie)
set(CORDON_LINK_PROGRAM -static-pie -Wl,-z,pack-relative-relocs)
set(CORDON_LINK_HELPER -pie -static-libstdc++ -static-libgcc)

if(CORDON_SANITIZERS)
  include(cmake/sanitizers.cmake)
endif()

function(cordon_find_library variable name)
  find_library(${variable} lib${name}.a REQUIRED)
endfunction()
