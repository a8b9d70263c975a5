// A token belongs only to the host that the user's configuration names for it.
#include "tools/secrets/registry_config.h"

#include <gmock/gmock.h>

#include "base/files.h"
#include "base/format.h"
#include "scratch_directory.h"
#include "tools/config_secrets.h"
#include "tools/secrets/placeholders.h"

namespace cordon {
namespace {

using testing::IsEmpty;
using testing::UnorderedElementsAre;
using FileTexts = std::vector<std::pair<std::string, std::string>>;

// Returns "SECRET SCHEME://HOST:PORT" for each host of each secret. `files` are relative to the home
// directory.
Strings list_token_hosts(const FileTexts& files, const Strings& environment = {}) {
  const ScratchDirectory home;
  for (const auto& [name, text] : files) home.write_file(name, text);
  const Strings paths = list_registry_files(home.get_path(""), home.get_path(".config"), environment);
  const RegistryConfig config(paths, environment);
  Strings lines;
  for (const RegistryCredential& credential : config.list_credentials()) {
    if (const std::string path(credential.path); !path.empty() && credential.variable.empty()) {
      EXPECT_THAT(mask_config_secrets(path, read_file(path).value()),
                  testing::HasSubstr(credential.make_placeholder()));
    }
    for (const auto& [target, is_plain_http] : credential.hosts) {
      lines.push_back(format_text("{} {}://{}",
                                  decode_value(credential.secret.text, credential.secret.encoding),
                                  is_plain_http ? "http" : "https", target.to_string()));
    }
  }
  return lines;
}

TEST(RegistryConfig, NpmKeysNameTheirHost) {
  EXPECT_THAT(
      list_token_hosts({{".npmrc",
                         "//a.test/x/:_authToken=one\n//b.test:8443/:_password=dHdv\n"
                         "registry=https://c.test/\n_auth=YTpi\n//d.test/:_authToken=${D_TOKEN}\n"}},
                       {"D_TOKEN=four", "npm_config_//e.test/:_authToken=five"}),
      UnorderedElementsAre("one https://a.test:443", "two https://b.test:8443", "a:b https://c.test:443",
                           "four https://d.test:443", "five https://e.test:443"));
}

TEST(RegistryConfig, PlainHttpNeedsTheUsersOwnUrlOrTheLoopback) {
  EXPECT_THAT(list_token_hosts(
                  {{".npmrc",
                    "@a:registry=http://a.test/\n//a.test/:_authToken=one\n"
                    "proxy=http://b.test\n//b.test/:_authToken=two\n//localhost:4873/:_authToken=three"}}),
              UnorderedElementsAre("one http://a.test:80", "one https://a.test:443", "two https://b.test:443",
                                   "three http://localhost:4873", "three https://localhost:4873"));
}

TEST(RegistryConfig, CommentsProxiesAndUnnamedRepositoriesHaveNoHost) {
  EXPECT_THAT(list_token_hosts(
                  {{".npmrc", "#//a.test/:_authToken=one\nhttps-proxy=http://u:two@b.test\n_authToken=three"},
                   {".config/pip/pip.conf", "# https://u:four@c.test/\n#index-url = https://u:five@c.test/"},
                   {".config/pypoetry/auth.toml", "[http-basic.a]\npassword = \"six\""},
                   {".config/gh/hosts.yml", "github.com:\n  oauth_token: seven"},
                   {".bashrc", "export A=https://u:eight@d.test/"},
                   {".m2/settings.xml",
                    "<server><id>a</id><password>nine</password></server>"
                    "<!-- <mirror><id>a</id><url>https://e.test</url></mirror> -->"}},
                  {"DATABASE_URL=https://u:ten@f.test/", "UV_INDEX_A_PASSWORD=eleven"}),
              IsEmpty());
}

TEST(RegistryConfig, YarnAndBunUseTheEnclosingTable) {
  EXPECT_THAT(
      list_token_hosts({{".yarnrc.yml",
                         "npmRegistries:\n  //a.test:\n    npmAuthToken: one\nnpmScopes:\n  b:\n"
                         "    npmRegistryServer: https://b.test\n    npmAuthIdent: u:two\n"},
                        {".bunfig.toml",
                         "[install.scopes]\nc = {token = \"$c_token\", url = \"https://c.test\"}\n"
                         "d = {url = \"https://d.test\"}"}},
                       {"c_token=three"}),
      UnorderedElementsAre("one https://a.test:443", "two https://b.test:443", "three https://c.test:443"));
}

TEST(RegistryConfig, PythonToolsUseUrlsAndRepositoryNames) {
  EXPECT_THAT(
      list_token_hosts({{".config/pip/pip.conf", "[global]\nindex-url = https://u:o%2Fne@a.test/simple"},
                        {".config/uv/uv.toml",
                         "[[index]]\nname = \"my-c\"\nurl = \"https://c.test\"\n"
                         "[[index]]\nname = \"other\"\nurl = \"https://other.test\""},
                        {".config/pypoetry/auth.toml", "[http-basic.e]\npassword = \"five\""},
                        {".config/pypoetry/config.toml", "[repositories.e]\nurl = \"https://e.test\""}},
                       {"PIP_EXTRA_INDEX_URL=http://u:two@b.test", "UV_INDEX_MY_C_PASSWORD=three",
                        "UV_INDEX=d=https://d.test", "UV_INDEX_D_PASSWORD=four",
                        "POETRY_HTTP_BASIC_F_PASSWORD=six", "POETRY_REPOSITORIES_F_URL=https://f.test"}),
      UnorderedElementsAre("o/ne https://a.test:443", "two http://b.test:80", "three https://c.test:443",
                           "four https://d.test:443", "five https://e.test:443", "six https://f.test:443"));
}

TEST(RegistryConfig, MavenAndNuGetMatchIds) {
  EXPECT_THAT(list_token_hosts({{".m2/settings.xml", R"(<settings><servers>
      <server><id>a</id><password>o&amp;ne</password></server>
      <server><password>${env.B_TOKEN}</password><id>b</id></server></servers>
      <mirrors><mirror><id>a</id><url>https://a.test/m</url></mirror></mirrors>
      <profiles><profile><id>a</id><repositories><repository><url>https://b.test</url><id>b</id></repository>
      </repositories></profile></profiles></settings>)"},
                                {".nuget/NuGet/NuGet.Config", R"(<configuration><packageSources>
      <add key="My C" value="https://c.test/index.json"/><add key="d" value="https://d.test"/></packageSources>
      <packageSourceCredentials><My_x0020_C><add key="ClearTextPassword" value="three"/></My_x0020_C>
      </packageSourceCredentials></configuration>)"}},
                               {"B_TOKEN=two", "NuGetPackageSourceCredentials_d=Username=u;Password=four"}),
              UnorderedElementsAre("o&ne https://a.test:443", "two https://b.test:443",
                                   "three https://c.test:443", "four https://d.test:443"));
}

TEST(RegistryConfig, GradleUsesInitScriptsAndPropertyPrefixes) {
  EXPECT_THAT(list_token_hosts({{".gradle/gradle.properties",
                                 "aUrl=https://a.test\naPassword=one\nmy.secret=three\n"
                                 "dPassword=four\nsigning.password=none"},
                                {".gradle/init.d/m.gradle.kts", R"(repositories {
      maven("https://b.test") { credentials { password = "two" } }
      maven { url = uri("https://c.test")
        credentials { password = findProperty("my.secret") } }
      maven { name = "d"; url = uri("https://d.test"); credentials(PasswordCredentials::class) } })"}}),
              UnorderedElementsAre("one https://a.test:443", "two https://b.test:443",
                                   "three https://c.test:443", "four https://d.test:443"));
}

TEST(RegistryConfig, ComposerBundlerCargoGoAndGitNameTheirHost) {
  EXPECT_THAT(
      list_token_hosts(
          {{".config/composer/auth.json", R"({"http-basic": {"a.test": {"password": "one"}}})"},
           {".bundle/config", "BUNDLE_MY___C__TEST: \"u:three\""},
           {".cargo/config.toml", "[registries.d]\nindex = \"sparse+https://d.test/\"\ntoken = \"four\""},
           {".gitconfig",
            "[url \"https://u:five@e.test/\"]\ninsteadOf = e:\n"
            "[http \"https://f.test\"]\nextraHeader = Authorization: Bearer sixth"}},
          {R"(COMPOSER_AUTH={"bearer": {"b.test": "two"}})", "GOPROXY=https://u:seven@g.test,direct",
           "GIT_CONFIG_KEY_0=http.https://h.test/.extraheader",
           "GIT_CONFIG_VALUE_0=Authorization: Bearer eight"}),
      UnorderedElementsAre("one https://a.test:443", "two https://b.test:443", "three https://my-c.test:443",
                           "four https://d.test:443", "five https://e.test:443", "sixth https://f.test:443",
                           "seven https://g.test:443", "eight https://h.test:443"));
}

}  // namespace
}  // namespace cordon
