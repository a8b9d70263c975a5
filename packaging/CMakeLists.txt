install(FILES apparmor/cordon DESTINATION share/cordon/apparmor)

# For the tarball: the helpers that use shared libraries, linked statically.
add_custom_target(portable)
function(cordon_portable_helper name)
  add_executable(portable-${name} EXCLUDE_FROM_ALL ${ARGN})
  get_target_property(libraries ${name} LINK_LIBRARIES)
  list(FILTER libraries INCLUDE REGEX "^cordon_")
  target_link_libraries(portable-${name} PRIVATE ${libraries} -static-pie)
  set_target_properties(portable-${name} PROPERTIES OUTPUT_NAME ${name}
                                                    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/portable)
  add_dependencies(portable portable-${name})
endfunction()

cordon_portable_helper(cordon-proxy ../src/proxy/plain/no_interceptor.cpp built_in_name_services.cpp)
cordon_portable_helper(cordon-inspect $<TARGET_OBJECTS:cordon_proxy_main> built_in_name_services.cpp)
target_link_libraries(portable-cordon-inspect PRIVATE -l:libssl.a -l:libcrypto.a)
cordon_portable_helper(cordon-panel ../src/cli/panel/main.cpp)
target_link_libraries(portable-cordon-panel PRIVATE -l:libncursesw.a -l:libtinfo.a)

# Kerberos has no static library. Only libgit2's HTTP client calls it, and these helpers open no socket with it.
cordon_portable_helper(cordon-history ../src/git/provenance/service/main.cpp)
cordon_portable_helper(cordon-journal ../src/cli/journal/main.cpp)
foreach(helper cordon-history cordon-journal)
  target_link_libraries(portable-${helper} PRIVATE -l:libgit2.a -lmbedtls -lmbedx509 -lmbedcrypto -lhttp_parser -lpcre2-8 -lssh2
                                                   -lcrypto -lz -Wl,--defsym=git_http_auth_negotiate=abort)
endforeach()
