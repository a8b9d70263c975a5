// Parses and encodes SSH agent messages (draft-miller-ssh-agent, and OpenSSH's PROTOCOL.agent and
// PROTOCOL.sshsig), without I/O. The parsers throw `Error` on malformed input.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_reader.h"

namespace cordon::ssh {

using ByteReader = BasicByteReader<Error>;

enum MessageType : char {
  kFailure = 5,
  kSuccess = 6,
  kRequestIdentities = 11,
  kIdentitiesAnswer = 12,
  kSignRequest = 13,
  kSignResponse = 14,
  kExtension = 27
};

struct PublicKey {
  std::string blob;
  std::string comment;

  // Convert from and to a line of a .pub file. `format_line` omits the comment.
  static std::optional<PublicKey> parse(std::string_view line);
  std::string format_line() const;
};

std::vector<PublicKey> parse_key_list(std::string_view message);
std::string encode_key_list(const std::vector<PublicKey>& keys);

// Binds a session ID to a server's host key. The server's signature in the message is not verified here.
struct SessionBinding {
  std::string host_key;
  std::string session_id;
  bool is_forwarded;
};

// Returns nullopt if `message` is a different extension.
std::optional<SessionBinding> parse_session_binding(std::string_view message);

struct SignRequest {
  enum class Purpose { git, login, other };
  std::string key;
  Purpose purpose = Purpose::other;
  std::string session_id;  // Set for a login.
};

SignRequest parse_sign_request(std::string_view message);

}  // namespace cordon::ssh
