cordon_library(USES cordon_settings)
