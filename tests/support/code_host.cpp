#include "support/code_host.h"

#include "base/error.h"
#include "base/format.h"
#include "support/disk.h"

namespace cordon::test {
namespace {

constexpr const char* kCodeHostScript = R"(
const fs = require('fs');
function serveGit(request, response, url) {
  const git = require('child_process').execFile('git', ['http-backend'], {encoding: 'buffer', env: {
    ...process.env, GIT_PROJECT_ROOT: process.cwd(), GIT_HTTP_EXPORT_ALL: '1', REMOTE_USER: 'tester',
    PATH_INFO: url.pathname, QUERY_STRING: url.search.slice(1), REQUEST_METHOD: request.method,
    CONTENT_TYPE: request.headers['content-type'] ?? '',
  }}, (error, output) => {
    const body = output.indexOf('\r\n\r\n');
    response.writeHead(200, output.toString('latin1', 0, body).split('\r\n').flatMap(line => line.split(': ')));
    response.end(output.subarray(body + 4));
  });
  request.pipe(git.stdin.on('error', () => {}));
}
function isLoggedIn(request) {
  if (!fs.existsSync('token')) return true;
  const token = fs.readFileSync('token', 'latin1');
  return ['Bearer ' + token, 'Basic ' + btoa('tester:' + token)].includes(request.headers.authorization);
}
require('https').createServer({key: fs.readFileSync('key.pem'), cert: fs.readFileSync('cert.pem'),
                              keepAliveTimeout: 120000}, (request, response) => {
  const url = new URL(request.url, 'https://svc.test');
  if (!isLoggedIn(request)) return response.writeHead(401, {'WWW-Authenticate': 'Basic realm="code"'}).end();
  if (request.method == 'PUT')
    return request.pipe(fs.createWriteStream('.' + decodeURIComponent(url.pathname).replace(/(?<!^)\//g, '+')))
        .on('close', () => response.end('{}'));
  if (url.pathname.includes('.git/')) return serveGit(request, response, url);
  const path = '.' + url.pathname.replace(/\/$/, '/index.html');
  if (path.endsWith('.html')) response.setHeader('Content-Type', 'text/html');
  if (path.endsWith('.json')) response.setHeader('Content-Type', 'application/json');
  fs.readFile(path, (error, bytes) => {
    response.writeHead(error ? 404 : 200, {'Cache-Control': 'max-age=86400', 'Content-Length': bytes?.length ?? 0});
    response.end(bytes);
  });
}).listen(443, '0.0.0.0');
)";

}  // namespace

CodeHost::CodeHost() {
  write_text(kDirectory + "/server.js", kCodeHostScript);
  // rustls rejects a server certificate that has CA:TRUE, which is OpenSSL's default.
  run_setup(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=svc.test "
      "-addext subjectAltName=DNS:svc.test -addext basicConstraints=CA:FALSE -keyout key.pem -out cert.pem",
      {.cwd = kDirectory});
  const std::string ca_bundle_path = "/etc/ssl/certs/ca-certificates.crt";
  run_setup("cp --remove-destination cert.pem " + ca_bundle_path, {.cwd = kDirectory, .privileged = true});
  write_text("~/.npmrc", "registry=https://svc.test/\ncafile=" + ca_bundle_path +
                             "\naudit=false\nfund=false\nupdate-notifier=false\nfetch-retries=0\n");
  write_text(
      "~/.config/pip/pip.conf",
      "[global]\nindex-url = https://svc.test/simple\nretries = 0\ndisable-pip-version-check = true\ncert "
      "= " +
          ca_bundle_path + "\n");
  server_.emplace(Strings{"node", "server.js"}, Options{.cwd = kDirectory, .machine = Machine::service});
  if (!wait_for_port(Machine::service, 443))
    fail("the code host did not start: {}", server_->get_partial_result().err);
}

void CodeHost::require_token(const std::string& token) {
  write_text(kDirectory + "/token", token);
}

void CodeHost::publish_npm_package(const std::string& name, const std::string& script,
                                   const std::string& extra_fields) {
  const std::string manifest = format_text(R"("name": "{}", "version": "1.0.0"{})", name, extra_fields);
  write_text(kDirectory + "/package/package.json", "{" + manifest + "}");
  const std::string digest =
      run_setup(format_text("(cd package; {0}) >&2; tar czf {1}.tgz package; rm -r package\n"
                            "openssl sha512 -binary {1}.tgz | base64 -w0",
                            script, name),
                {.cwd = kDirectory});
  write_text(kDirectory + "/" + name,
             format_text(R"({{"name": "{0}", "dist-tags": {{"latest": "1.0.0"}}, "versions": {{"1.0.0": {{{1},
                        "dist": {{"tarball": "https://svc.test/{0}.tgz", "integrity": "sha512-{2}"}}}}}}}})",
                         name, manifest, digest));
}

std::string CodeHost::publish_wheel(const std::string& name) {
  const std::string dist_info_directory = name + "-1.0.dist-info", wheel = name + "-1.0-py3-none-any.whl";
  write_text(kDirectory + "/" + name + ".py", "answer = 42\ndef main(): print(__name__, answer)\n");
  write_text(kDirectory + "/" + dist_info_directory + "/METADATA",
             "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n");
  write_text(kDirectory + "/" + dist_info_directory + "/WHEEL",
             "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
  write_text(kDirectory + "/" + dist_info_directory + "/RECORD", "");
  run_setup(format_text("python3 -m zipfile -c {} {}.py {}", wheel, name, dist_info_directory),
            {.cwd = kDirectory});
  const std::string url = "https://svc.test/" + wheel;
  write_text(kDirectory + "/simple/" + name + "/index.html",
             format_text("<a href=\"{}\">{}</a>", url, wheel));
  return url;
}

}  // namespace cordon::test
