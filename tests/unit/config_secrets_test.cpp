// A shared configuration file shows placeholders for its secrets, and is otherwise unchanged.
#include "tools/config_secrets.h"

#include <gmock/gmock.h>

#include "base/base64.h"
#include "base/text.h"
#include "tools/secrets/characters.h"

namespace cordon {
namespace {

// In `text`, «VALUE» marks a secret.
struct MarkedFile {
  std::string path;
  std::string text;
};

// Returns `text` without the marks, or with each marked secret replaced by `replacement`.
std::string remove_marks(std::string_view text, std::optional<std::string_view> replacement = {}) {
  std::string result(take_until(text, "«"));
  for (; skip_prefix(text, "«"); result += take_until(text, "«")) {
    result += replacement.value_or(take_until(text, "»"));
    skip_past(text, "»");
  }
  return result;
}

// Replaces each placeholder, plain or in base64, with one asterisk.
std::string abbreviate_placeholders(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const bool is_plain = text.starts_with("cordon");
    const bool is_encoded = text.starts_with(to_base64("cordon"));
    result += is_plain || is_encoded ? "*" : take_prefix(text, 1);
    take_while(text, [&](char character) {
      return (is_plain && is_alphanumeric(character)) ||
             (is_encoded && (is_alphanumeric(character) || std::string_view("+/=").contains(character)));
    });
  }
  return result;
}

std::string to_windows_text(std::string_view text) {
  std::string result = "\ufeff";
  for (const char character : text)
    result += character == '\n' ? std::string("\r\n") : std::string(1, character);
  return result;
}

const std::vector<MarkedFile> kMarkedFiles = {
    {".npmrc", R"(//registry.npmjs.org/:_authToken=«abc»
//npm.example.com:8443/a/:_authToken = "«a b»" ; mine
//a.example.com/:_password=«aHVudGVy»
//a.example.com/:username=ann
_auth=«YW5uOmh1bnRlcg==»
#//old.example.com/:_authToken=«old»
; the token is: in my vault
//b.example.com/:_authToken=${NPM_TOKEN}
always-auth=true
auth-type=legacy
proxy=http://ann:«p%40ss»@proxy.example.com:3128
key="-----BEGIN PRIVATE KEY-----\n«MIIEvQIBADANBgkqhkiG9w0B\nAQEFAASC»\n-----END PRIVATE KEY-----"
)"},
    {".config/pnpm/rc", "//a.example.com/:_authToken=«abc»\nstore-dir=/a\n"},
    {".yarnrc", "# yarn lockfile v1\n\"//a.example.com/:_authToken\" \"«abc»\"\nlastUpdateCheck 1\n"},
    {".yarnrc.yml", R"(npmAuthToken: «abc» # mine
npmScopes:
  a:
    npmAuthIdent: 'ann:«hunter»'
  b: {npmAuthToken: «def», npmAlwaysAuth: true}
  c:
    npmAuthToken: "${NPM_TOKEN:-}"
  d:
    npmAuthToken: >-
      «ghi»
)"},
    {".bunfig.toml", R"([install.scopes]
"@a" = { token = "«abc»", url = "https://a.example.com/" }
b = { username = "ann", password = "$npm_password" }
c = "https://ann:«hunter»@c.example.com/"
)"},
    {".config/gh/hosts.yml",
     "github.com:\n    users:\n        ann:\n            oauth_token: «abc»\n"
     "    oauth_token: «abc»\n    git_protocol: ssh\n"},
    {".m2/settings.xml", R"(<?xml version="1.0"?>
<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0"><servers>
  <server><id>a</id><username>ann</username><password>«a&amp;b»</password></server>
  <server><password>
    «{COQLCE6DU6GtcS5P=}»
  </password><passphrase><![CDATA[«a<b»]]></passphrase><privateKey>${user.home}/.ssh/id</privateKey></server>
  <server><password>${env.TOKEN}</password></server>
  <!-- <server><password>«old»</password></server> -->
  <server><configuration><httpHeaders><property>
    <name>Private-Token</name><value>«abc»</value>
  </property></httpHeaders></configuration></server>
</servers></settings>
)"},
    {".m2/settings-security.xml",
     "<settingsSecurity><master>«{jSMOWnoPFgsH=}»</master></settingsSecurity>\n"},
    {".gradle/gradle.properties",
     "repoPassword=«a#b ;c»\ngpr.token : «abc»\nsigning.keyId=24875D73\n"
     "signing.password «a\\\n  b»\norg.gradle.jvmargs=-Xmx2g -Da.password=«hunter»\n"},
    {".gradle/init.d/a.gradle", R"(// Ann's mirror
maven { url 'https://a.example.com'; credentials { username 'ann'; password '«hunter»' } }
credentials { password = findProperty("repoPassword") ?: "«fallback»" }
credentials { password = System.getenv("TOKEN") }
credentials { password "$repoPassword" }
credentials(HttpHeaderCredentials) { name = "Authorization"
  value = "Bearer «abc»" }
)"},
    {".config/pip/pip.conf",
     "[global]\nindex-url = https://ann:«hunter»@a.example.com/simple\nextra-index-url =\n"
     "  https://«q7Zr2mXk9LpW4vB8nT1c»@b.example.com/\n  http://ann:local@localhost:3141/\n"},
    {".config/uv/uv.toml", "[[index]]\nurl = \"https://__token__:«abc»@a.example.com/simple\"\n"},
    {".config/pypoetry/auth.toml",
     "[http-basic.a]\nusername = \"ann\"\npassword = \"«$a\\\"b»\"\n[pypi-token]\npypi = '«abc»'\n"},
    {".config/composer/auth.json",
     R"({"http-basic": {"a.example.com": {"username": "ann", "password": "«a\/b»"}},
 "github-oauth": {"github.com": "«abc»"}, "bitbucket-oauth": {"bitbucket.org": {"consumer-secret": "«def»"}}}
)"},
    {".nuget/NuGet/NuGet.Config", R"(<configuration><packageSourceCredentials><a>
<add key="Username" value="ann" /><add value="«hunter»" key="ClearTextPassword" /></a>
<b><add key="ClearTextPassword" value="%TOKEN%" /></b></packageSourceCredentials>
<apikeys><add key="https://a.example.com" value="«AQAA»"/></apikeys></configuration>
)"},
    {".bundle/config",
     "---\nBUNDLE_GEMS__EXAMPLE__COM: \"ann:«hunter»\"\nBUNDLE_HTTPS://A__EXAMPLE__COM/B/: \"«abc»\"\n"
     "BUNDLE_GITHUB__COM: «abc»:x-oauth-basic\nBUNDLE_GEM__TEST: rspec\nBUNDLE_JOBS: '4'\n"},
    {".gemrc",
     ":sources:\n- https://ann:«hunter»@a.example.com/\n:rubygems_api_key: «abc»\ngem: --no-document\n"},
    {".terraformrc",
     "plugin_cache_dir = \"$HOME/a\"\ncredentials \"a.example.com\" {\n  token = \"«abc»\"\n}\n"
     "credentials \"b.example.com\" { token = \"«def»\" }\n"},
    {".condarc", "channels:\n  - https://a.example.com/t/«an-1a2b3c4d-1a2b-1a2b»/b\n  - conda-forge\n"},
    {".cargo/config.toml",
     "[registries.a]\ntoken = \"Bearer «abc»\"\ncredential-provider = \"cargo:token\"\n"},
    {".config/go/env",
     "GOPROXY=https://ann:«hunter»@a.example.com,https://bob:«hunter»@b.example.com,direct\n"},
    {".gitconfig", R"([url "https://oauth2:«abc»@a.example.com/"]
	insteadOf = git@a.example.com:
[http "https://a.example.com/"]
	extraheader = AUTHORIZATION: basic «YW5uOmh1bnRlcg==»
[github] token = «abc»
[credential]
	helper = "!f() { echo password=$(pass show x); }; f"
[user]
	signingkey = 7169605F62C751356D054A26A821E680E5FA6305
)"},
    {".curlrc",
     "user = \"ann:«hunter»\"\n-H \"X-Api-Key: «hunter»\"\n--oauth2-bearer «abc»\nuser-agent = a:b\n"},
    {".wgetrc", "http_password = «hunter»\nheader = Authorization: Bearer «hunter»\ntries = 3\n"},
    {".zshrc", R"sh(export A_TOKEN=«abc» B_SECRET="«a b»" C_PASSWORD='«a$b»'; echo done
# export OLD_TOKEN=«old»
export D_TOKEN=$(pass show x) E_TOKEN="$D_TOKEN" F_TOKEN=`cat ~/f` G_TOKEN="${G_TOKEN:-«abc»}"
alias a='A_TOKEN=«hunter» a' b='b --password='\''«hunter»'\'' c'
f() { curl -H "Authorization: Bearer «hunter»" -H "Private-Token: $A_TOKEN" "https://a/?api_key=«hunter»&b=c"; }
g() { local token=word pass=2; printf "Enter token="; [[ $token == "a" ]]; h --token name; }
echo «ghp_q7Zr2mXk9LpW4vB8nT1cq7Zr2mXk9LpW4vB8» | gh auth login
)sh"},
    {".config/fish/config.fish",
     "set -gx A_TOKEN «abc»\nset -x B_TOKEN (pass show x)\nset --export C_TOKEN '«a b»'\n"},
    {".tcshrc", "setenv A_TOKEN «abc»\nset prompt = '> '\n"},
};

TEST(ConfigSecrets, ExactlyTheSecretsBecomePlaceholders) {
  for (const auto& [path, text] : kMarkedFiles) {
    for (const std::string& marked : {text, to_windows_text(text)}) {
      EXPECT_EQ(abbreviate_placeholders(mask_config_secrets("/home/ann/" + path, remove_marks(marked))),
                remove_marks(marked, "*"))
          << path;
    }
  }
}

TEST(ConfigSecrets, APlaceholderDependsOnlyOnPositionAndLength) {
  const auto mask_token = [](const std::string& token) {
    return mask_config_secrets("/home/ann/.npmrc", "//a/:_authToken=" + token);
  };
  EXPECT_EQ(mask_token(std::string(40, 'a')), mask_token(std::string(40, 'b')));
  EXPECT_THAT(mask_token(std::string(40, 'a')), testing::MatchesRegex("//a/:_authToken=cordon[a-z2-7]{34}"));
  const std::string masked = mask_config_secrets("/home/ann/.npmrc", "_authToken=a\n_authToken=a");
  EXPECT_NE(split(masked, '\n').at(0), split(masked, '\n').at(1));
}

TEST(ConfigSecrets, ABase64LoginStaysDecodable) {
  const std::string masked = mask_config_secrets("/home/ann/.npmrc", "_auth=" + to_base64("ann:hunter"));
  EXPECT_THAT(from_base64(masked.substr(std::string_view("_auth=").size())),
              testing::MatchesRegex("cordon:[a-z2-7]+"));
}

// A quadratic scanner would take minutes.
TEST(ConfigSecrets, RepetitiveInputTakesLinearTime) {
  const auto start = std::chrono::steady_clock::now();
  for (const char* path : {"/.npmrc", "/.bashrc", "/a.yml", "/a.toml", "/a.xml", "/a.gradle"}) {
    for (const char* unit :
         {"token=", "a://b:", "-----BEGIN PRIVATE KEY-----", "<a><!--", "a='{\"", "set -x ", "{a:"}) {
      std::string text;
      while (text.size() < 200'000) text += unit;
      EXPECT_FALSE(mask_config_secrets(path, text).empty());
    }
  }
  EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(20));
}

}  // namespace
}  // namespace cordon
