// Stub for cordon-proxy, which is linked without OpenSSL so that loading the library does not delay the first
// connection.
#include "proxy/interceptor.h"

namespace cordon::proxy {

std::unique_ptr<Interceptor> prepare_interceptor(const proxy_control::ProxyEnd& /*supervisor*/) {
  return nullptr;
}

}  // namespace cordon::proxy
