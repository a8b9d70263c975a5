cordon_library(USES cordon_git_format cordon_ipc cordon_net)
install(FILES ${CMAKE_SOURCE_DIR}/schema/settings.schema.json DESTINATION share/cordon)
