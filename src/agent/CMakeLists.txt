cordon_library(USES cordon_session cordon_permissions)
set_source_files_properties(mcp/client.cpp PROPERTIES COMPILE_DEFINITIONS CORDON_VERSION="${PROJECT_VERSION}")

configure_file(hook/hook-run.sh ${CORDON_LIBEXEC}/hook-run.sh COPYONLY)
install(FILES hook/hook-run.sh DESTINATION libexec/cordon)
