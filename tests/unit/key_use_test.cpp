#include <gtest/gtest.h>

#include "policy/net/ssh_key_use.h"

namespace cordon {
namespace {

TEST(KeyUse, AFingerprintIsBase64AndNothingElse) {
  for (const char* text : {"sign SHA256:", "sign SHA256:a\n", "sign SHA256:a\"", "login a.test SHA256:\x8a"})
    EXPECT_FALSE(KeyUse::parse(text)) << text;
  EXPECT_EQ(KeyUse::parse("sign SHA256:aZ9+/ a comment")->fingerprint, "SHA256:aZ9+/");
}

}  // namespace
}  // namespace cordon
