cordon_library(USES cordon_policy cordon_shell)
