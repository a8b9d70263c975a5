cordon_library(USES cordon_journal)
cordon_helper(cordon-undo executor_main.cpp cordon_protocol ${CORDON_LINK_STATIC})
