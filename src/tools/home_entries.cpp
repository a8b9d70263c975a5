#include "tools/home_entries.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/paths.h"
#include "base/text.h"
#include "base/word_list.h"

namespace cordon {
namespace {

// A file that may hold a token must be listed itself, since only those are masked.
constexpr std::string_view kSharedHomeEntries =
    // Shells.
    ".profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .zshrc .zshenv .zprofile .zlogin "
    ".zlogout .kshrc .cshrc .tcshrc .login .inputrc .config/fish/config.fish .config/fish/functions "
    ".terminfo .oh-my-zsh/oh-my-zsh.sh .oh-my-zsh/lib .oh-my-zsh/plugins .oh-my-zsh/themes .oh-my-zsh/tools "
    // Version control and general tools.
    ".gitconfig .gitignore .gitignore_global .gitattributes .config/git/config .config/git/ignore "
    ".config/git/attributes .config/git/hooks .config/gh/config.yml .config/gh/hosts.yml "
    ".local/share/gh/extensions .hgrc .config/jj/config.toml .ssh .editorconfig .ripgreprc .ignore .rgignore "
    ".config/fd .curlrc .wgetrc .tmux.conf .config/tmux .vimrc .gdbinit .config/gdb .lldbinit .clang-format "
    ".clang-tidy .shellcheckrc .config/shellcheckrc .config/yamllint .config/ccache/ccache.conf "
    ".config/sccache/config .bazelrc .bazeliskrc .config/just .fonts .local/share/fonts .config/fontconfig "
    ".config/user-dirs.dirs "
    // Programs, and version managers for several languages.
    ".local/bin .local/libexec .local/include .local/opt .local/share/man .nix-profile .nix-defexpr "
    ".local/state/nix .guix-profile .linuxbrew .tool-versions .asdf .asdfrc "
    ".local/state/mise/trusted-configs .config/mise/config.toml .mise.toml .proto .pkgx .sdkman "
    ".local/share/aquaproj-aqua "
    // JavaScript.
    ".npmrc .npm-global .npm-packages .nvm .nvmrc .config/nvm .node-version .fnm .local/share/fnm .volta "
    ".nodenv .yarnrc .yarnrc.yml .yarn/bin .yarn/releases .config/yarn/global .config/pnpm/rc "
    ".config/pnpm/config.yaml .config/pnpm/auth.ini .local/share/pnpm/global .local/share/pnpm/nodejs "
    ".local/share/pnpm/bin .bun/bin .bun/install/global .bunfig.toml .config/.bunfig.toml .deno/bin "
    ".deno/env "
    // Python.
    ".pyenv .python-version .config/pip/pip.conf .pip/pip.conf .pydistutils.cfg .config/uv/uv.toml "
    ".local/share/uv/python .local/share/uv/tools .local/share/pipx .local/pipx .config/pypoetry/config.toml "
    ".config/pypoetry/auth.toml .local/share/pypoetry .config/pdm/config.toml .config/hatch/config.toml "
    ".config/ruff .rye .virtualenvs .condarc .mambarc .config/conda/.condarc "
    ".conda/envs .local/share/mamba/envs .pixi/bin .pixi/envs .pixi/config.toml .local/share/jupyter/kernels "
    // Rust and Go. known_tools.cpp has the entries that are beside a cache.
    ".rustup .rustfmt.toml .config/rustfmt .config/go/env .goenv .gvm "
    // The JVM and .NET.
    ".m2/settings.xml .m2/settings-security.xml .m2/toolchains.xml .mavenrc .jdks .jenv .jabba "
    ".sbt/repositories "
    ".local/share/coursier .konan .dotnet/dotnet .dotnet/host .dotnet/sdk .dotnet/sdk-manifests "
    ".dotnet/shared "
    ".dotnet/packs .dotnet/templates .dotnet/tools .nuget/NuGet/NuGet.Config .nuget/plugins "
    // Ruby, PHP and other languages.
    ".rbenv .rvm .rubies .ruby-version .gemrc .config/gem/gemrc .bundle/config .config/composer/config.json "
    ".config/composer/auth.json .config/composer/vendor .composer/config.json .composer/auth.json "
    ".composer/vendor .phpenv .config/herd-lite .ghcup .cabal/bin .opam .elan .juliaup .julia/juliaup "
    ".local/share/swiftly .pub-cache/bin .mix/archives .mix/elixir .luarocks .plenv .Rprofile "
    // Infrastructure. These keep a login beside their programs.
    ".docker/bin .docker/cli-plugins .pulumi/bin .pulumi/plugins .fly/bin .tfenv .terraform.d/plugins "
    ".terraformrc .krew .local/share/helm/plugins .lmstudio/bin "
    // Agents' instructions and skills.
    ".agents .claude/CLAUDE.md .claude/rules .claude/skills .claude/commands .claude/agents .claude/hooks "
    ".claude/plugins .claude/workflows .claude/local .codex/AGENTS.md .codex/skills .gemini/GEMINI.md "
    ".gemini/skills .gemini/extensions .cursor/skills .copilot/skills .config/opencode/skills .opencode/bin";

constexpr auto kSortedSharedHomeEntries = [] {
  std::array<std::string_view, std::ranges::count(kSharedHomeEntries, ' ') + 1> names;
  auto* position = names.begin();
  for (const auto name : std::views::split(kSharedHomeEntries, ' ')) *position++ = std::string_view(name);
  std::ranges::sort(names);
  return names;
}();

// clang-format off
constexpr auto kSharedPathVariables = std::to_array<std::string_view>({
    "ANDROID_HOME", "ANDROID_SDK_ROOT", "ASDF_DATA_DIR", "BASH_ENV", "CONDA_PREFIX", "CONDARC", "CURL_CA_BUNDLE",
    "GEM_HOME", "GIT_SSL_CAINFO", "GOROOT", "JAVA_HOME", "LD_LIBRARY_PATH", "MISE_DATA_DIR", "NODE_EXTRA_CA_CERTS",
    "NODE_PATH", "NPM_CONFIG_USERCONFIG", "NVM_DIR", "PIP_CERT", "PIP_CONFIG_FILE", "PKG_CONFIG_PATH", "PYENV_ROOT",
    "PYTHONPATH", "REQUESTS_CA_BUNDLE", "RIPGREP_CONFIG_PATH", "RUSTUP_HOME", "SSL_CERT_DIR", "SSL_CERT_FILE",
    "UV_CONFIG_FILE", "VIRTUAL_ENV", "npm_config_userconfig",
});

constexpr auto kInstallDirectories = std::to_array<std::string_view>({
    ".local/bin", ".local/lib", ".local/share/pipx", ".local/share/uv/tools", ".local/share/uv/python",
    ".local/share/gem", ".gem/ruby", ".cargo/bin", ".local/share/pnpm/global", ".config/yarn/global", ".npm-global",
    ".bun/install/global", ".deno/bin", ".dotnet/tools", ".config/composer/vendor", ".composer/vendor",
    ".local/share/mise/installs",
});
// clang-format on

}  // namespace

std::span<const std::string_view> get_shared_home_entries() {
  return kSortedSharedHomeEntries;
}

std::span<const std::string_view> get_shared_path_variables() {
  return kSharedPathVariables;
}

bool is_private_prefix_entry(std::string_view name) {
  const std::string lowercase_name = to_ascii_lower(name);
  constexpr std::array kFragments{"auth",    "credential", "token",        "secret",  "passw", "cookie",
                                  "history", "session",    "conversation", "account", "login", ".key"};
  return has_word("key keys log logs state cache tmp .env", lowercase_name) ||
         std::ranges::any_of(kFragments,
                             [&](const char* fragment) { return lowercase_name.contains(fragment); });
}

std::string_view find_install_directory(std::string_view name) {
  const auto* found = std::ranges::find_if(
      kInstallDirectories, [&](std::string_view directory) { return is_below(name, directory); });
  return found == kInstallDirectories.end() ? "" : *found;
}

}  // namespace cordon
