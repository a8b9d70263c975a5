find_package(Boost 1.81 REQUIRED)
find_package(Threads REQUIRED)
cordon_find_library(NGHTTP2_LIBRARY nghttp2)
if(NOT APPLE)
  cordon_find_library(SECCOMP_LIBRARY seccomp)
endif()
cordon_library(USES cordon_protocol Boost::headers Threads::Threads ${NGHTTP2_LIBRARY} ${SECCOMP_LIBRARY}
               EXCLUDE ^plain/)

# Both proxies have this main function.
add_library(cordon_proxy_main STATIC main.cpp)
target_link_libraries(cordon_proxy_main PUBLIC cordon_proxy)
cordon_set_product_options(cordon_proxy_main)

# Only the C library is shared, for the machine's name services. Each other one would delay the first
# connection.
cordon_helper(cordon-proxy plain/no_interceptor.cpp cordon_proxy_main ${CORDON_LINK_HELPER})
