cordon_library(USES cordon_cli cordon_journal_undo)
cordon_helper(cordon-journal main.cpp cordon_cli_journal git2 ${CORDON_LINK_HELPER})
