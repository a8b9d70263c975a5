# How cordon is compiled and linked on macOS, which has no static programs.

# Not -Werror, since each Xcode brings new warnings. `./dev macos` adds it for its own compiler.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fstack-protector-strong
                    "SHELL:-include ${CMAKE_SOURCE_DIR}/src/base/macos/linux_calls.h")
add_link_options(-Wl,-dead_strip)

# The layers of src/layers.txt that need Linux.
set(CORDON_OMITTED_LAYERS git/provenance/service journal journal/undo cli/journal seccomp broker/transport broker/core
                          broker/emulation broker/fs broker/git broker/net broker ssh)

# Homebrew's headers are not on the compiler's own path.
find_path(IDN2_HEADERS idn2.h REQUIRED)
include_directories(SYSTEM ${IDN2_HEADERS})

function(cordon_find_library variable name)
  find_library(${variable} ${name} REQUIRED)
endfunction()
