// An HTTP and HTTPS server for svc.test and other.test that echoes and logs its requests. The test
// environment trusts its CA.
#pragma once

#include <optional>
#include <string>

#include "support/process.h"

namespace cordon::test {

// Ports 80 and 443 serve these paths, and "hello from NAME" for any other:
// /echo      the Authorization and X-Api-Key values, in a 103, the headers, the body and the trailer\n  /sum
// the SHA-256 of the request body
// /stream    "first", and "second" only after a request for /release
// /redirect  a redirect to https://other.test/
// /unframed  a body delimited by connection close; with ?cut, without a TLS close_notify
// /socket    a WebSocket that echoes short messages
class EchoServer {
 public:
  static inline const std::string kDirectory = "/var/tmp/echo";  // Contains ca.pem and ca.key.
  // Additional HTTPS ports.
  static constexpr int kSelfSignedPort = 8441;  // Uses self.pem.
  static constexpr int kWrongNamePort = 8442;
  static constexpr int kExpiredPort = 8443;
  static constexpr int kTls12OnlyPort = 8444;

  EchoServer();

  // Returns one line "METHOD URL [header values]" for each request received.
  static std::string get_request_log();

 private:
  std::optional<Process> server_;
};

// Returns the flags that enable TLS inspection. Each parameter holds additional JSON members of the settings
// object that it is named after.
Strings make_inspection_flags(const std::string& network = R"("allowedDomains": ["svc.test", "other.test"])",
                              const std::string& credentials = "", const std::string& tls_terminate = "");

}  // namespace cordon::test
