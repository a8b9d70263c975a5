cordon_library(USES cordon_tools)
