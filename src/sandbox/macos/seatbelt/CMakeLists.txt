# It makes no system call, so its tests run on Linux too.
cordon_library(USES cordon_policy)
