cordon_library(USES cordon_policy)
