#include "support/web_server.h"

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "support/disk.h"

namespace cordon::test {
namespace {

constexpr const char* kNginxConfiguration = R"(
daemon off;
master_process off;
pid nginx.pid;
events { worker_connections 12000; }
http {
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp;
  scgi_temp_path temp;
  log_format short '$host $uri';
  access_log requests short;
  sendfile on;
  server {
    listen 80 backlog=4096;
    listen 443 ssl http2;
    ssl_protocols TLSv1.2 TLSv1.3;
    ssl_certificate cert.pem;
    ssl_certificate_key key.pem;
    location /files/ { root .; access_log off; }
    location / { return 200 "hello from $host\n"; }
  }
}
)";

}  // namespace

WebServer::WebServer() {
  write_text(kDirectory + "/nginx.conf", kNginxConfiguration);
  run_setup(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=svc.test "
      "-addext subjectAltName=DNS:svc.test,DNS:other.test -keyout key.pem -out cert.pem",
      {.cwd = kDirectory});
  write_text_as_admin("/etc/ssl/certs/web-server.crt", read_text(kCertificate));
  run_setup("mv /etc/ssl/certs/web-server.crt /etc/ssl/certs/ca-certificates.crt", {.privileged = true});
  add_host_name(kServiceAddress, "other.test");
  server_.emplace(make_native_argv("ulimit -n hard; exec nginx -e stderr -p $PWD -c nginx.conf"),
                  Options{.cwd = kDirectory, .machine = Machine::service});
  if (!wait_for_port(Machine::service, 443))
    fail("nginx did not start: {}", server_->get_partial_result().err);
}

std::string WebServer::get_request_log() {
  return read_text(kDirectory + "/requests");
}

void add_host_name(const std::string& address, const std::string& name) {
  write_text_as_admin("/etc/hosts", read_text("/etc/hosts") + address + " " + name + "\n");
}

Server::Handler make_reply_handler(const std::string& text) {
  return [text](int connection) {
    std::string request;
    for (char c = 0; !request.ends_with("\r\n\r\n") && ::read(connection, &c, 1) == 1;) request += c;
    write_all(connection, format_text("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{}",
                                      text.size(), text));
  };
}

pid_t find_proxy_pid() {
  return std::stoi(run_setup("pgrep -x cordon-proxy"));
}

}  // namespace cordon::test
