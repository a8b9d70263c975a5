find_package(CLI11 2.1 REQUIRED)

cordon_library(USES cordon_agent cordon_doctor cordon_session_server)
target_link_libraries(cordon_cli PRIVATE CLI11::CLI11)
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_DEFINITIONS
                                                        CORDON_VERSION="${PROJECT_VERSION}")

cordon_program(cordon main.cpp cordon_cli)
target_link_options(cordon PRIVATE ${CORDON_LINK_PROGRAM})
set_target_properties(cordon PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CORDON_BIN})
install(TARGETS cordon DESTINATION bin)
