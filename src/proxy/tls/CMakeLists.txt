find_package(OpenSSL 3 REQUIRED)
cordon_library(USES cordon_proxy)
target_include_directories(cordon_proxy_tls SYSTEM PRIVATE ${OPENSSL_INCLUDE_DIR})

# The proxy once more, with the system's OpenSSL, so that its fixes arrive without a new cordon.
cordon_helper(cordon-inspect $<TARGET_OBJECTS:cordon_proxy_main> cordon_proxy_tls OpenSSL::SSL ${CORDON_LINK_HELPER})
