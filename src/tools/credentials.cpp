#include "tools/credentials.h"

#include <array>

namespace cordon {
namespace {

// clang-format off
constexpr auto kCredentialLocations = std::to_array<CredentialLocation>({
    {"",               "",                  ".netrc .git-credentials .pypirc .pgpass .vault-token .claude.json "
                                            ".password-store .mozilla .thunderbird .okta .terraformrc", false},
    {".gnupg",         "GNUPGHOME",         ""},
    {".aws",           "",                  ""},
    {".azure",         "AZURE_CONFIG_DIR",  ""},
    {".kube",          "",                  ""},
    {".config/gcloud", "CLOUDSDK_CONFIG",   ""},
    {".config/gh",     "GH_CONFIG_DIR",     "hosts.yml"},
    {".config/git",    "",                  "credentials"},
    {".docker",        "DOCKER_CONFIG",     "config.json"},
    {".cargo",         "CARGO_HOME",        "credentials credentials.toml"},
    {".gem",           "",                  "credentials"},
    {".terraform.d",   "",                  "credentials.tfrc.json"},
    {".claude",        "CLAUDE_CONFIG_DIR", ".credentials.json .claude.json"},
    {".codex",         "CODEX_HOME",        "auth.json"},
    {".gemini",        "",                  "oauth_creds.json .env"},
    {".config",        "",                  "github-copilot google-chrome chromium BraveSoftware microsoft-edge "
                                            "vivaldi opera mozilla", false},
    {".local/share",   "",                  "keyrings kwalletd", false},
    {".local/share/opencode", "",           "auth.json"},
    {"snap",           "",                  "firefox chromium", false},
    {".var/app",       "",                  "org.mozilla.firefox com.google.Chrome org.chromium.Chromium", false},
});

constexpr auto kCredentialFileVariables = std::to_array<std::string_view>({
    "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "GOOGLE_APPLICATION_CREDENTIALS", "KUBECONFIG",
    "NETRC", "PGPASSFILE",
});
// clang-format on

}  // namespace

std::span<const CredentialLocation> get_credential_locations() {
  return kCredentialLocations;
}

std::span<const std::string_view> get_credential_file_variables() {
  return kCredentialFileVariables;
}

bool is_probed_credential(std::string_view name) {
  return name == ".netrc" || name == ".git-credentials" || name == ".pgpass";
}

bool is_public_ssh_name(std::string_view name) {
  return name == "config" || name == "conf.d" || name == "allowed_signers" || name.starts_with("config.") ||
         name.starts_with("known_hosts") || name.starts_with("authorized_keys") || name.ends_with(".pub") ||
         name.ends_with(".conf") || name.ends_with(".config");
}

}  // namespace cordon
