// Compatibility scenarios for package managers that run git inside their caches, where git's paths are
// protected too.
#include "compatibility/scenario.h"
#include "support/code_host.h"

namespace cordon::test {
namespace {

// Publishes one repository that is an npm package, a crate and a Go module, and contains editor settings.
void publish_repository() {
  run_setup(R"sh(git init -q leaf; cd leaf; mkdir .vscode src; touch .vscode/settings.json
    echo '{"name": "leaf", "version": "1.0.0", "scripts": {"prepare": "echo exports.a = 42 > index.js"}}' > package.json
    echo 'module svc.test/leaf.git' > go.mod; printf 'package leaf\nconst Answer = 42\n' > leaf.go
    printf '[package]\nname = "leaf"\nversion = "1.0.0"\n' > Cargo.toml; echo 'pub const A: i32 = 42;' > src/lib.rs
    git add .; git commit -qm one; git tag v1.0.0; git clone -q --bare . ../leaf.git

    git submodule -q add https://svc.test/leaf.git inner
    git commit -qm two; git clone -q --bare . ../outer.git)sh",
            {.cwd = CodeHost::kDirectory});
}

const std::string kCargoProject =
    "cargo init -q --vcs none; echo 'fn main() { println!(\"{}\", leaf::A); }' > src/main.rs\n"
    "echo 'leaf.git = \"https://svc.test/outer.git\"' >> Cargo.toml";

const ScenarioGroup dependency_scenarios(
    "Sources",
    {
        {.name = "Npm",
         .title = "npm, with a git dependency that has a submodule",
         .publish = publish_repository,
         .setup_script = "echo {} > package.json",
         .script = "npm install git+https://svc.test/outer.git >&2; node -p 'require(\"leaf\").a'",
         .allows_service = true},
        {.name = "Cargo",
         .title = "cargo, with the same",
         .is_extended = true,
         .publish = publish_repository,
         .setup_script = kCargoProject,
         .script = "cargo run -q",
         .allows_service = true},
        {.name = "CargoCli",
         .title = "cargo, fetching it with git itself",
         .is_extended = true,
         .publish = publish_repository,
         .setup_script = kCargoProject,
         .script = "CARGO_NET_GIT_FETCH_WITH_CLI=true cargo run -q",
         .allows_service = true},
        {.name = "Go",
         .title = "Go, with a module straight from git",
         .publish = publish_repository,
         .setup_script = "go mod init app; go env -w GOPRIVATE=svc.test GOPROXY=direct\n"
                         "git config --global url.https://svc.test/leaf.git.insteadOf https://svc.test/leaf",
         .script = "go get svc.test/leaf.git@v1.0.0; cat go.sum",
         .allows_service = true},
    });

}  // namespace
}  // namespace cordon::test
