cordon_library(USES cordon_session)
