#include "ssh/messages.h"

#include "base/base64.h"
#include "base/byte_reader.h"
#include "base/text.h"

namespace cordon::ssh {
namespace {

constexpr std::string_view kSignatureMagic = "SSHSIG";
constexpr uint32_t kUserAuthRequest = 50;

ByteReader make_body_reader(std::string_view message) {
  ByteReader reader(message, "SSH agent message");
  reader.read_bytes(1);
  return reader;
}

std::string encode_ssh_string(std::string_view bytes) {
  return to_big_endian(bytes.size(), 4) + std::string(bytes);
}

bool is_git_signature(ByteReader data) {
  data.read_bytes(kSignatureMagic.size());
  const std::string_view name_space = data.read_length_prefixed(4);
  // Reserved field, hash algorithm and hash.
  for (int field = 0; field < 3; ++field) data.read_length_prefixed(4);
  return name_space == "git" && data.empty();
}

// Returns whether `data`, the bytes after the session ID, is a public key authentication request (RFC 4252,
// section 7).
bool is_login(ByteReader data) {
  if (data.read_uint(1) != kUserAuthRequest) return false;
  data.read_length_prefixed(4);  // User name.
  if (data.read_length_prefixed(4) != "ssh-connection") return false;
  const std::string_view method = data.read_length_prefixed(4);
  const bool is_host_bound = method == "publickey-hostbound-v00@openssh.com";
  if ((method != "publickey" && !is_host_bound) || data.read_uint(1) != 1) return false;
  // Algorithm, public key and host key.
  for (int field = 0; field < (is_host_bound ? 3 : 2); ++field) data.read_length_prefixed(4);
  return data.empty();
}

}  // namespace

std::optional<PublicKey> PublicKey::parse(std::string_view line) {
  line = trim(line);
  const auto words = split(line, ' ');
  if (words.size() < 2) return std::nullopt;
  PublicKey key{from_base64(words[1])};
  if (words.size() > 2) key.comment = line.substr(words[2].data() - line.data());
  return key.blob.starts_with(encode_ssh_string(words[0])) ? std::optional(key) : std::nullopt;
}

std::string PublicKey::format_line() const {
  return escape_unprintable(ByteReader(blob, "SSH key").read_length_prefixed(4)) + " " + to_base64(blob);
}

std::vector<PublicKey> parse_key_list(std::string_view message) {
  std::vector<PublicKey> keys;
  if (!message.starts_with(kIdentitiesAnswer)) return keys;
  ByteReader reader = make_body_reader(message);
  for (uint32_t count = reader.read_uint(4); count > 0; --count)
    keys.push_back(
        {std::string(reader.read_length_prefixed(4)), std::string(reader.read_length_prefixed(4))});
  return keys;
}

std::string encode_key_list(const std::vector<PublicKey>& keys) {
  std::string message = char{kIdentitiesAnswer} + to_big_endian(keys.size(), 4);
  for (const PublicKey& key : keys) message += encode_ssh_string(key.blob) + encode_ssh_string(key.comment);
  return message;
}

std::optional<SessionBinding> parse_session_binding(std::string_view message) {
  ByteReader reader = make_body_reader(message);
  if (reader.read_length_prefixed(4) != "session-bind@openssh.com") return std::nullopt;
  SessionBinding binding{std::string(reader.read_length_prefixed(4)),
                         std::string(reader.read_length_prefixed(4)), false};
  reader.read_length_prefixed(4);
  binding.is_forwarded = reader.read_uint(1) != 0;
  return binding;
}

SignRequest parse_sign_request(std::string_view message) {
  using enum SignRequest::Purpose;
  ByteReader reader = make_body_reader(message);
  SignRequest request{std::string(reader.read_length_prefixed(4))};
  ByteReader data = reader.read_section(4);
  reader.read_uint(4);  // Flags, which select the hash algorithm for RSA.
  if (!reader.empty()) throw Error("malformed SSH agent message", EPROTO);
  try {
    if (data.remaining().starts_with(kSignatureMagic)) {
      if (is_git_signature(data)) request.purpose = git;
    } else {
      request.session_id = data.read_length_prefixed(4);
      if (is_login(data)) request.purpose = login;
    }
  } catch (const Error&) {
    request.purpose = other;
  }
  return request;
}

}  // namespace cordon::ssh
