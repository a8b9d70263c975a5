#include "protocol/session.h"

#include <cstdlib>
#include <functional>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "ipc/codec.h"
#include "tools/credentials.h"

namespace cordon {

template struct Codec<session::CommandPayload>;
template struct Codec<session::Request>;
template struct Codec<session::Reply>;
template struct Codec<session::AnswerPrompt>;
template struct Codec<session::CommandControl>;
template struct Codec<session::CommandEvent>;

size_t session::compute_context_hash(const std::string& program) {
  struct stat status{};
  check_syscall(stat(program.c_str(), &status), "find", program);
  Strings parts{format_text("{} {} {}", status.st_dev, status.st_ino, status.st_mtime)};
  const auto add_environment_value = [&](std::string_view name) {
    const char* value = name.empty() ? nullptr : getenv(std::string(name).c_str());
    if (value != nullptr) parts.push_back(format_text("{}={}", name, value));
  };
  for (const CredentialLocation& location : get_credential_locations())
    add_environment_value(location.variable);
  for (const std::string_view name : get_credential_file_variables()) add_environment_value(name);
  for (const std::string_view name : split("XDG_CONFIG_HOME GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM "
                                           "SSH_AUTH_SOCK SSL_CERT_FILE NODE_EXTRA_CA_CERTS",
                                           ' '))
    add_environment_value(name);
  for (const std::string_view name : split("HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY", ' ')) {
    add_environment_value(name);
    add_environment_value(to_ascii_lower(name));
  }
  return std::hash<std::string>()(join(parts, std::string(1, '\0')));
}

}  // namespace cordon
