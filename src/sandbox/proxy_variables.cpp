#include "sandbox/proxy_variables.h"

#include "base/format.h"

namespace cordon {

Variables make_proxy_variables(uint16_t port, const std::string& no_proxy) {
  // ALL_PROXY is an HTTP URL too, because many clients need an extra package for SOCKS.
  const std::string proxy_url = format_text("http://127.0.0.1:{}", port);
  Variables variables;
  const auto set_variables = [&](std::string_view names, const std::string& value) {
    for (const std::string_view name : split(names, ' ')) {
      variables.emplace_back(name, value);
      variables.emplace_back(to_ascii_lower(name), value);
    }
  };
  set_variables("HTTP_PROXY HTTPS_PROXY ALL_PROXY", proxy_url);
  set_variables("NO_PROXY", no_proxy);
  // These variables name proxies that are unreachable from the sandbox, and may contain the caller's
  // password.
  set_variables("FTP_PROXY SOCKS_PROXY RSYNC_PROXY GRPC_PROXY NPM_CONFIG_PROXY NPM_CONFIG_HTTPS_PROXY", "");
  return variables;
}

}  // namespace cordon
