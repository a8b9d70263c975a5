cordon_find_library(SECCOMP_LIBRARY seccomp)
cordon_library(USES cordon_git_provenance git2 ${SECCOMP_LIBRARY})
cordon_helper(cordon-history main.cpp cordon_git_provenance_service ${CORDON_LINK_HELPER})
