#include "tools/known_tools.h"

#include <array>

#include "base/paths.h"
#include "base/word_list.h"

namespace cordon {
namespace {

// A cache that commands reach only at its own path.
constexpr KnownTool describe_cache(std::string_view name, std::string_view sources,
                                   bool is_usable_read_only = false) {
  return {.name = name,
          .host_cache_sources = sources,
          .layered_directories = ".",
          .is_usable_read_only = is_usable_read_only};
}

// clang-format off
constexpr auto kTools = std::to_array<KnownTool>({
    {.name = "npm",
     .variables = "npm_config_cache={cache} NPM_CONFIG_CACHE=",
     .host_cache_sources = "$npm_config_cache $NPM_CONFIG_CACHE ./.npmrc:cache ~/.npmrc:cache ~/.npm",
     .layered_directories = "_cacache _npx _prebuilds"},
    {.name = "pip",
     .variables = "PIP_CACHE_DIR={cache}",
     .host_cache_sources = "$PIP_CACHE_DIR ~/.config/pip/pip.conf:cache-dir ~/.cache/pip",
     .layered_directories = ".",
     .trigger_prefix = "pip-"},
    // Hard links from the cache to the project are impossible, and uv would warn about that on each install.
    {.name = "uv",
     .variables = "UV_CACHE_DIR={cache} UV_LINK_MODE=copy",
     .host_cache_sources = "$UV_CACHE_DIR ~/.config/uv/uv.toml:cache-dir ~/.cache/uv",
     .layered_directories = "."},
    // If cargo finds a configuration file twice, it duplicates the file's lists.
    {.name = "cargo",
     .variables = "CARGO_HOME={cache}",
     .host_cache_sources = "$CARGO_HOME ~/.cargo",
     .layered_directories = "registry git",
     .premount = PremountMode::after_first_use,
     .symlinks = "bin .crates.toml .crates2.json credentials.toml credentials",
     .symlinks_unless_inherited = "config.toml config"},
    // Go stores its checksum database state in GOPATH, regardless of the module cache's location.
    {.name = "go",
     .variables = "GOPATH={cache}",
     .host_cache_sources = "$GOPATH ~/.config/go/env:GOPATH ~/go",
     .symlinks = "bin src"},
    {.name = "go-modules",
     .variables = "GOMODCACHE={cache}",
     .always_sets_variables = true,
     .host_cache_sources = "$GOMODCACHE ~/.config/go/env:GOMODCACHE $GOPATH/pkg/mod ~/.config/go/env:GOPATH/pkg/mod ~/go/pkg/mod",
     .layered_directories = ".",
     .premount = PremountMode::always,
     .unpacks_in_place = true},
    {.name = "go-build",
     .variables = "GOCACHE={cache}",
     .host_cache_sources = "$GOCACHE ~/.config/go/env:GOCACHE ~/.cache/go-build",
     .layered_directories = ".",
     .tolerates_stale_entries = true},
    // Not MAVEN_OPTS: mvn splits that at spaces, ~/.mavenrc replaces it, and Gradle's mavenLocal() ignores it.
    {.name = "maven",
     .variables = "JAVA_TOOL_OPTIONS=-Dmaven.repo.local={cache}",
     .host_cache_sources = "~/.m2/settings.xml:localRepository ~/.m2/repository",
     .layered_directories = ".",
     .premount = PremountMode::always},
    {.name = "maven-wrapper",
     .variables = "MAVEN_USER_HOME={cache}",
     .host_cache_sources = "$MAVEN_USER_HOME ~/.m2",
     .layered_directories = "wrapper",
     .premount = PremountMode::always},
    {.name = "gradle",
     .variables = "GRADLE_USER_HOME={cache}",
     .host_cache_sources = "$GRADLE_USER_HOME ~/.gradle",
     .layered_directories = "caches wrapper jdks",
     // An idle daemon holds its locks until it gets a request on its own localhost.
     .exclusive_directory = "caches",
     .premount = PremountMode::after_first_use,
     .symlinks = "gradle.properties init.gradle init.gradle.kts init.d"},
    {.name = "ccache",
     .variables = "CCACHE_DIR={cache} CCACHE_TEMPDIR={cache}/tmp",
     .host_cache_sources = "$CCACHE_DIR ~/.config/ccache/ccache.conf:cache_dir ~/.ccache? ~/.cache/ccache",
     .layered_directories = ".",
     .tolerates_stale_entries = true},
    // With CCACHE_DIR set, ccache would search that directory for its configuration.
    {.name = "ccache's configuration",
     .variables = "CCACHE_CONFIGPATH={cache}",
     .always_sets_variables = true,
     .host_cache_sources = "$CCACHE_CONFIGPATH $CCACHE_DIR/ccache.conf? ~/.ccache/ccache.conf? ~/.config/ccache/ccache.conf?",
     .uses_host_path = true},

    describe_cache("yarn", "~/.cache/yarn"),
    describe_cache("yarn-berry", "~/.yarn/berry"),
    describe_cache("pnpm-store", "$PNPM_HOME/store ~/.local/share/pnpm/store"),
    describe_cache("pnpm", "~/.cache/pnpm"),
    describe_cache("corepack", "$COREPACK_HOME ~/.cache/node/corepack"),
    describe_cache("node-gyp", "~/.cache/node-gyp"),
    describe_cache("bun", "~/.bun/install/cache"),
    describe_cache("deno", "$DENO_DIR ~/.cache/deno"),
    describe_cache("electron", "~/.cache/electron"),
    describe_cache("prisma", "~/.cache/prisma"),
    describe_cache("pre-commit", "$PRE_COMMIT_HOME ~/.cache/pre-commit"),
    describe_cache("poetry", "$POETRY_CACHE_DIR ~/.cache/pypoetry"),
    describe_cache("pdm", "~/.cache/pdm"),
    describe_cache("pipenv", "~/.cache/pipenv"),
    describe_cache("pipenv-environments", "~/.local/share/virtualenvs"),
    describe_cache("conda", "~/.conda/pkgs"),
    describe_cache("mamba", "~/.local/share/mamba/pkgs"),
    describe_cache("pixi", "~/.cache/rattler"),
    describe_cache("nuget", "$NUGET_PACKAGES ~/.nuget/packages"),
    describe_cache("ivy", "~/.ivy2/cache"),
    describe_cache("sbt", "~/.sbt/boot"),
    describe_cache("coursier", "~/.cache/coursier"),
    describe_cache("composer", "~/.cache/composer"),
    describe_cache("bundler", "~/.bundle/cache"),
    describe_cache("pub", "~/.pub-cache/hosted"),
    describe_cache("hex", "~/.hex/packages"),
    describe_cache("zig", "~/.cache/zig"),
    describe_cache("sccache", "~/.cache/sccache"),
    describe_cache("bazelisk", "~/.cache/bazelisk"),
    describe_cache("terraform", "$TF_PLUGIN_CACHE_DIR ~/.terraform.d/plugin-cache"),
    // Downloaded programs and models, and packages that were installed for the user.
    describe_cache("playwright", "~/.cache/ms-playwright", true),
    describe_cache("puppeteer", "~/.cache/puppeteer", true),
    describe_cache("cypress", "~/.cache/Cypress", true),
    describe_cache("huggingface", "~/.cache/huggingface/hub", true),
    describe_cache("torch", "~/.cache/torch", true),
    describe_cache("mise", "$MISE_DATA_DIR ~/.local/share/mise", true),
    describe_cache("user-libraries", "~/.local/lib", true),
    describe_cache("user-gems", "~/.local/share/gem/ruby", true),
    describe_cache("home-gems", "~/.gem/ruby", true),

    // These tools would use /tmp regardless of TMPDIR.
    {.name = "java", .variables = "JAVA_TOOL_OPTIONS=-Djava.io.tmpdir={temp} JAVA_TOOL_OPTIONS=-XX:+PerfDisableSharedMem"},
    {.name = "tmux", .variables = "TMUX_TMPDIR={temp}"},
    {.name = "zsh", .variables = "TMPPREFIX={temp}/zsh"},
    {.name = "nx", .variables = "NX_SOCKET_DIR={temp}/nx"},
    {.name = "scripts", .denied_write_directory = "/tmp", .write_remedy = "use $TMPDIR"},

    // Chromium's profile is hidden, and Chromium exits if it has no directory for crash reports.
    {.name = "chromium",
     .variables = "CHROME_CONFIG_HOME={temp}",
     .programs = "chromium chromium-browse chrome chrome-headless headless_shell msedge brave electron",
     .namespace_remedy = "start it with --no-sandbox, since cordon confines it already"},
});
// clang-format on

}  // namespace

std::span<const KnownTool> get_known_tools() {
  return kTools;
}

bool is_option_list(std::string_view variable) {
  return variable == "JAVA_TOOL_OPTIONS" || variable == "_JAVA_OPTIONS";
}

std::string_view get_tool_write_remedy(std::string_view path) {
  // .NET goes on to create randomly named entries directly in /tmp, and no variable moves them.
  if (path.starts_with("/tmp/.dotnet")) return "run `cordon allow write /tmp`";
  for (const KnownTool& tool : kTools) {
    if (!tool.denied_write_directory.empty() && get_parent_directory(path) == tool.denied_write_directory)
      return tool.write_remedy;
  }
  return {};
}

std::string_view get_tool_namespace_remedy(std::string_view program) {
  for (const KnownTool& tool : kTools) {
    if (has_word(tool.programs, program)) return tool.namespace_remedy;
  }
  return {};
}

}  // namespace cordon
