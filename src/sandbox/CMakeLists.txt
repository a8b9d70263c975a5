if(APPLE)
  cordon_library(USES cordon_git_excludes cordon_git_provenance cordon_sandbox_macos_seatbelt)
  cordon_helper(cordon-inside macos/inside_main.cpp cordon_sandbox)
  return()
endif()

cordon_library(USES cordon_git_excludes cordon_broker)

# Their CLONE_VM children use the parent's thread-local storage, where ThreadSanitizer keeps its state.
if(CORDON_SANITIZERS STREQUAL thread)
  set_source_files_properties(linux/namespace_helper.cpp linux/zygote.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=thread" SKIP_PRECOMPILE_HEADERS ON)
endif()
