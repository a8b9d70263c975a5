find_package(Boost 1.81 REQUIRED)
cordon_library(USES cordon_base Boost::headers)
