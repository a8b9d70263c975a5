// nginx on ports 80 and 443. Responds "hello from NAME" for any host name; /files/ serves a directory.
#pragma once

#include <optional>
#include <string>

#include "support/process.h"

namespace cordon::test {

class WebServer {
 public:
  static inline const std::string kDirectory = "/var/tmp/web";
  // Valid for svc.test and other.test.
  static inline const std::string kCertificate = kDirectory + "/cert.pem";

  // Starts nginx on the service machine, maps other.test to that machine too, and makes curl trust the
  // certificate.
  WebServer();

  // Returns one line "HOST PATH" for each request received.
  static std::string get_request_log();

 private:
  std::optional<Process> server_;
};

// Maps `name` to `address` in the host's /etc/hosts.
void add_host_name(const std::string& address, const std::string& name);

// Returns a Server handler that responds to one HTTP request with the body `text`.
Server::Handler make_reply_handler(const std::string& text);

// Returns the PID of the only running cordon-proxy process.
pid_t find_proxy_pid();

}  // namespace cordon::test
