# A build for `./dev sanitize`, not for production. The sanitizers need a shared C library.
add_compile_options(-O0 -g1 -fsanitize=${CORDON_SANITIZERS} -fno-sanitize-recover=all -Wno-error)
add_link_options(-fsanitize=${CORDON_SANITIZERS} -static-libasan -static-libubsan -static-libtsan)
set(CORDON_LINK_HELPER -no-pie -static-libstdc++ -static-libgcc) # Relocating their tables would slow each start.
set(CORDON_LINK_STATIC ${CORDON_LINK_HELPER})
set(CORDON_LINK_PROGRAM ${CORDON_LINK_HELPER})

# tests/sanitize/options.cpp explains each wrapper.
add_link_options(LINKER:--wrap=clone,--wrap=seccomp_load,--wrap=setrlimit)
if(CORDON_SANITIZERS MATCHES address)
  add_link_options(LINKER:--wrap=__asan_handle_no_return,--wrap=__cxa_throw)
endif()

# Tests and cordon both clear the environment, so the options are linked in.
add_library(sanitizer_options OBJECT tests/sanitize/options.cpp)
link_libraries($<TARGET_OBJECTS:sanitizer_options>)
