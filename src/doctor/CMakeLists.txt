cordon_library(USES cordon_session cordon_permissions)
cordon_helper(cordon-probe probe_main.cpp cordon_base ${CORDON_LINK_STATIC})
