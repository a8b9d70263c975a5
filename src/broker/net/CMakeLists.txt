cordon_library(USES cordon_broker_fs)
