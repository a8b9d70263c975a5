cordon_library(USES cordon_protocol)
