include(CMakePackageConfigHelpers)

# Only the C functions are exported, so the host's own C++ libraries never meet the ones in here.
cordon_library(USES cordon_session)
target_include_directories(cordon_library PRIVATE ${CMAKE_SOURCE_DIR}/include)

add_library(libcordon SHARED $<TARGET_OBJECTS:cordon_library>)
# The shared libidn2 comes first, so that the static one, which is built for programs, adds nothing.
find_library(SHARED_IDN2_LIBRARY idn2 REQUIRED)
target_link_libraries(libcordon PRIVATE $<$<PLATFORM_ID:Linux>:-Wl,--no-as-needed> ${SHARED_IDN2_LIBRARY} cordon_session)
target_include_directories(libcordon INTERFACE $<BUILD_INTERFACE:${CMAKE_SOURCE_DIR}/include>
                                               $<INSTALL_INTERFACE:include>)
if(NOT APPLE)
  target_link_options(libcordon PRIVATE -static-libstdc++ -static-libgcc
                      -Wl,--no-undefined,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
elseif(NOT CMAKE_CROSSCOMPILING) # The linker of zig lacks this option.
  target_link_options(libcordon PRIVATE -Wl,-exported_symbols_list,${CMAKE_CURRENT_SOURCE_DIR}/exports.list)
endif()
set_target_properties(
  libcordon PROPERTIES OUTPUT_NAME cordon EXPORT_NAME cordon LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib
                       SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

configure_file(cordon.pc.in cordon.pc @ONLY)
write_basic_package_version_file(cordon-config-version.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS libcordon EXPORT cordon LIBRARY DESTINATION lib)
install(EXPORT cordon NAMESPACE cordon:: FILE cordon-config.cmake DESTINATION lib/cmake/cordon)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cordon-config-version.cmake DESTINATION lib/cmake/cordon)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cordon.pc DESTINATION lib/pkgconfig)
install(DIRECTORY ${CMAKE_SOURCE_DIR}/include/cordon DESTINATION include)
install(DIRECTORY ${CMAKE_SOURCE_DIR}/examples DESTINATION share/doc/cordon)
