// Serves https://svc.test as a git server, an npm registry and a file server. git, npm, pip and curl in the
// test environment trust its certificate, and the user's npm configuration selects it as the registry.
#pragma once

#include <optional>
#include <string>

#include "support/process.h"

namespace cordon::test {

class CodeHost {
 public:
  // The document root. NAME.git is a bare repository that accepts pushes. The body of a PUT is stored here,
  // with each slash in its path replaced by +.
  static inline const std::string kDirectory = "/var/tmp/code-host";

  CodeHost();

  // Makes every later request require `token`, as a bearer token or as the password of the user tester.
  static void require_token(const std::string& token);

  // Publishes version 1.0.0 of the package that `script` writes into an empty directory. `extra_fields` holds
  // additional package.json members, each preceded by a comma.
  static void publish_npm_package(const std::string& name, const std::string& script,
                                  const std::string& extra_fields = "");

  // Publishes a wheel with one module that defines `answer = 42`, and returns the wheel's URL.
  static std::string publish_wheel(const std::string& name);

 private:
  std::optional<Process> server_;
};

}  // namespace cordon::test
