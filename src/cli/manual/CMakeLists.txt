# The manual pages and the completions are generated from the option parser, so they stay consistent with it.
cordon_library(USES cordon_cli)
cordon_program(write_manual main.cpp cordon_cli_manual)
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  return()
endif()
set(share ${CMAKE_BINARY_DIR}/share)
set(inputs ${CMAKE_CURRENT_SOURCE_DIR}/prose.roff ${CMAKE_SOURCE_DIR}/schema/settings.schema.json)
add_custom_command(OUTPUT ${share}/man/man1/cordon.1 DEPENDS write_manual ${inputs}
                   COMMAND write_manual ${share} ${inputs} ${PROJECT_VERSION} ${CORDON_VERSION_DATE})
add_custom_target(manual ALL DEPENDS ${share}/man/man1/cordon.1)
install(DIRECTORY ${share}/ DESTINATION share)
