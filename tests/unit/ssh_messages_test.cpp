// Tests the classification of SSH agent sign requests.
#include <gtest/gtest.h>

#include "base/byte_reader.h"
#include "base/error.h"
#include "ssh/messages.h"

namespace cordon::ssh {
namespace {

using enum SignRequest::Purpose;

std::string encode_fields(std::initializer_list<std::string> texts) {
  std::string bytes;
  for (const std::string& text : texts) bytes += to_big_endian(text.size(), 4) + text;
  return bytes;
}

std::string make_sign_request(const std::string& data) {
  return char{kSignRequest} + encode_fields({"key", data, ""});
}

const std::string kGitSignatureData = "SSHSIG" + encode_fields({"git", "", "sha512", "hash"});
const std::string kLoginData = encode_fields({"id"}) + '\x32' +
                               encode_fields({"me", "ssh-connection", "publickey"}) + '\x01' +
                               encode_fields({"type", "key"});

TEST(SshMessages, OnlyACompleteGitSignatureOrLoginHasAPurpose) {
  EXPECT_EQ(parse_sign_request(make_sign_request(kGitSignatureData)).purpose, git);
  EXPECT_EQ(parse_sign_request(make_sign_request(kLoginData)).purpose, login);
  EXPECT_EQ(parse_sign_request(make_sign_request(kLoginData)).session_id, "id");
  EXPECT_EQ(
      parse_sign_request(make_sign_request("SSHSIG" + encode_fields({"file", "", "sha512", "hash"}))).purpose,
      other);
  for (const std::string& complete_data : {kGitSignatureData, kLoginData}) {
    EXPECT_EQ(parse_sign_request(make_sign_request(complete_data + "x")).purpose, other);
    for (size_t size = 0; size < complete_data.size(); ++size)
      EXPECT_EQ(parse_sign_request(make_sign_request(complete_data.substr(0, size))).purpose, other);
  }
}

TEST(SshMessages, ATruncatedOrOverlongMessageIsRejected) {
  const std::string complete_data = make_sign_request(kGitSignatureData);
  EXPECT_THROW(parse_sign_request(complete_data + "x"), Error);
  for (size_t size = 0; size < complete_data.size(); ++size)
    EXPECT_THROW(parse_sign_request(complete_data.substr(0, size)), Error);
}

TEST(SshMessages, APublicKeysLineRoundTrips) {
  const PublicKey key{encode_fields({"ssh-ed25519", "0123"})};
  const PublicKey parsed_key = PublicKey::parse(key.format_line() + " my key\r\n").value_or(PublicKey());
  EXPECT_EQ(parsed_key.blob + parsed_key.comment, key.blob + "my key");
  EXPECT_FALSE(PublicKey::parse("ssh-rsa" + key.format_line().substr(key.format_line().find(' '))));
}

}  // namespace
}  // namespace cordon::ssh
