#include "support/echo_server.h"

#include "base/error.h"
#include "base/format.h"
#include "support/disk.h"
#include "support/web_server.h"

namespace cordon::test {
namespace {

constexpr const char* kCreateCertificatesScript = R"sh(
request() { openssl req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=$1 -keyout $1.key "${@:2}"; }
issue() { request $1 -addext $4 | openssl x509 -req -CA $2.pem -CAkey $2.key -days $3 -copy_extensions copy | cat - $2.pem > $1.pem; }
names=subjectAltName=DNS:svc.test,DNS:other.test,DNS:localhost,IP:10.77.0.2
request ca -x509 -out ca.pem
request self -x509 -out self.pem -addext $names
issue middle ca 9 basicConstraints=critical,CA:TRUE
issue good middle 9 $names
issue misnamed ca 9 subjectAltName=DNS:other.test
issue expired ca -1 $names
touch requests
)sh";

constexpr const char* kEchoServerScript = R"js(
const fs = require('fs'), crypto = require('crypto');
let release;
function note(request) {
  const url = `${request.socket.encrypted ? 'https' : 'http'}://${request.headers.host}${request.url}`;
  fs.appendFileSync('requests', `${request.method} ${url} [${Object.values(request.headers).join('|')}]\n`);
}
function serve(request, response) {
  note(request);
  const sum = crypto.createHash('sha256');
  request.on('data', bytes => sum.update(bytes)).on('end', () => {
    const login = `${request.headers.authorization} ${request.headers['x-api-key']}`;
    switch (request.url.split('?')[0]) {
      case '/echo':
        request.socket.write(`HTTP/1.1 103 Early Hints\r\nX-Early: ${login}\r\n\r\n`);
        response.writeHead(200, 'for ' + login, {'X-Seen': login, 'X-Loud': login.toUpperCase()});
        response.addTrailers({'X-Late': login});
        return response.end(`body ${login}\n`);
      case '/sum': return response.end(sum.digest('hex') + '  -\n');
      case '/stream': release = () => response.end('second\n'); return response.write('first\n');
      case '/release': release(); return response.end();
      case '/redirect': return response.writeHead(302, {Location: 'https://other.test/'}).end();
      case '/unframed':
        return request.socket.write('HTTP/1.1 200 OK\r\n\r\nall', () => request.socket[request.url.endsWith('cut') ? 'destroy' : 'end']());
      default: response.end(`hello from ${request.headers.host}\n`);
    }
  });
}
function upgrade(request, socket) {
  note(request);
  socket.on('error', () => {});
  const key = crypto.createHash('sha1').update(request.headers['sec-websocket-key'] + '258EAFA5-E914-47DA-95CA-C5AB0DC85B11');
  socket.write(`HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${key.digest('base64')}\r\n\r\n`);
  socket.on('data', frame => socket.write(Buffer.from([frame[0], frame[1] & 127, ...frame.subarray(6).map((byte, at) => byte ^ frame[2 + at % 4])])));
}
require('http').createServer(serve).on('upgrade', upgrade).listen(80, '0.0.0.0');
for (const [port, name, maxVersion] of [[8441, 'self'], [8442, 'misnamed'], [8443, 'expired'], [8444, 'good', 'TLSv1.2'], [443, 'good']]) {
  require('https').createServer({key: fs.readFileSync(name + '.key'), cert: fs.readFileSync(name + '.pem'), maxVersion}, serve)
      .on('upgrade', upgrade).listen(port, '0.0.0.0');
}
)js";

}  // namespace

EchoServer::EchoServer() {
  write_text(kDirectory + "/server.js", kEchoServerScript);
  run_setup(kCreateCertificatesScript, {.cwd = kDirectory});
  run_setup("cp --remove-destination ca.pem /etc/ssl/certs/ca-certificates.crt",
            {.cwd = kDirectory, .privileged = true});
  add_host_name(kServiceAddress, "other.test");
  server_.emplace(Strings{"node", "server.js"}, Options{.cwd = kDirectory, .machine = Machine::service});
  if (!wait_for_port(Machine::service, 443))
    fail("the echo server did not start: {}", server_->get_partial_result().err);
}

std::string EchoServer::get_request_log() {
  return read_text(kDirectory + "/requests");
}

Strings make_inspection_flags(const std::string& network, const std::string& credentials,
                              const std::string& tls_terminate) {
  return {
      "--settings",
      format_text(R"({{"sandbox": {{"network": {{"tlsTerminate": {{{}}}, {}}}, "credentials": {{{}}}}}}})",
                  tls_terminate, network, credentials)};
}

}  // namespace cordon::test
