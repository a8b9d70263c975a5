cordon_library(USES cordon_protocol)
cordon_helper(cordon-ssh-filter main.cpp cordon_ssh ${CORDON_LINK_STATIC})
