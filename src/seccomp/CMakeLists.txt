# The filter is compiled here, once, so that a launch needs neither libseccomp nor the time it takes.
cordon_find_library(SECCOMP_LIBRARY seccomp)
cordon_program(compile_filter compiler/main.cpp cordon_base ${SECCOMP_LIBRARY})
target_sources(compile_filter PRIVATE compiler/trap_rules.cpp compiler/without_namespaces.cpp)
set_target_properties(compile_filter PROPERTIES UNITY_BUILD ON)
set(compiled_filter ${CMAKE_CURRENT_BINARY_DIR}/compiled_filter.cpp)
add_custom_command(OUTPUT ${compiled_filter} COMMAND compile_filter ${compiled_filter} DEPENDS compile_filter)

cordon_library(EXCLUDE ^compiler/)
target_sources(cordon_seccomp PRIVATE ${compiled_filter})
set_target_properties(cordon_seccomp PROPERTIES UNITY_BUILD OFF)
