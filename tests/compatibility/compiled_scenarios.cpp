// Compatibility scenarios for Rust and Go and their package managers.
#include "compatibility/scenario.h"
#include "support/code_host.h"

namespace cordon::test {
namespace {

// Creates a sparse registry with one crate, a git repository with a second crate, and a project that depends
// on both.
void publish_crates() {
  run_setup(R"sh(crate() {
      mkdir -p $1/src; echo "pub fn answer() -> i32 { $3 }" > $1/src/lib.rs
      printf '[package]\nname = "%s"\nversion = "1.0.0"\nedition = "2021"\n' $2 > $1/Cargo.toml
    }
    crate leaf-1.0.0 leaf 40; tar czf leaf.crate leaf-1.0.0; mkdir -p index/le/af
    echo '{"dl": "https://svc.test/{crate}.crate"}' > index/config.json
    printf '{"name": "leaf", "vers": "1.0.0", "deps": [], "features": {}, "yanked": false, "cksum": "%.64s"}' \
      "$(sha256sum leaf.crate)" > index/le/af/leaf
    crate twig twig 2; (cd twig; git init -q; git add .; git commit -qm one); git clone -q --bare twig twig.git

    mkdir ~/.cargo; echo 'registry.token = "s3cret"' > ~/.cargo/credentials.toml
    printf '%s\n' 'source.crates-io.replace-with = "mirror"' 'net.retry = 0' 'alias.start = ["run", "--quiet"]' \
      'source.mirror.registry = "sparse+https://svc.test/index/"' > ~/.cargo/config.toml
    crate ~/project app 0; cd ~/project
    printf '[dependencies]\nleaf = "1"\ntwig.git = "https://svc.test/twig.git"\n' >> Cargo.toml
    echo 'fn main() { println!("{}", leaf::answer() + twig::answer()); }' > src/main.rs)sh",
            {.cwd = CodeHost::kDirectory});
}

void publish_go_module() {
  run_setup(R"sh(module=svc.test/leaf; served=$PWD/go/$module/@v; mkdir -p $served $module@v1.0.0
    echo "module $module" | tee $served/v1.0.0.mod > $module@v1.0.0/go.mod
    printf 'package leaf\nconst Answer = 42\n' > $module@v1.0.0/leaf.go
    echo v1.0.0 > $served/list; echo '{"Version": "v1.0.0"}' > $served/v1.0.0.info
    python3 -c 'import sys, zipfile as z
with z.ZipFile(sys.argv[1], "w") as out: [out.write(name) for name in sys.argv[2:]]' $served/v1.0.0.zip $module@v1.0.0/*

    go env -w GOPROXY=https://svc.test/go GOSUMDB=off CGO_ENABLED=0
    cd ~/project; go mod init app
    printf 'package main\nimport ("fmt"; "svc.test/leaf")\nfunc main() { fmt.Println(leaf.Answer) }\n' > main.go)sh",
            {.cwd = CodeHost::kDirectory});
}

const ScenarioGroup rust_scenarios(
    "Rust",
    {
        {.name = "Cargo",
         .title = "cargo, with registry and git dependencies",
         .is_extended = true,
         .publish = publish_crates,
         .script = "cargo start",
         .allows_service = true,
         .unchanged_paths = {"~/.cargo"}},
        {.name = "CargoInspected",
         .title = "The same where cordon inspects TLS",
         .is_extended = true,
         .publish = publish_crates,
         .setup_script =
             R"(mkdir ~/.claude; echo '{"sandbox": {"network": {"tlsTerminate": {}}}}' > ~/.claude/settings.json)",
         .script = "cargo start",
         .allows_service = true},
        {.name = "CargoOffline",
         .title = "cargo offline, from the host's cache",
         .is_extended = true,
         .publish = publish_crates,
         .setup_script = "cargo fetch; cp -r . /var/tmp/app",
         // Outside the home directory, cargo finds its configuration only if cordon exposes it.
         .working_directory = "/var/tmp/app",
         .script = "cargo --offline start",
         .unchanged_paths = {"~/.cargo"}},
    });

const ScenarioGroup go_scenarios(
    "Go",
    {
        {.name = "Modules",
         .title = "Go modules",
         .publish = publish_go_module,
         .script = "go mod tidy; go run .",
         .check_script = "cat go.sum",
         .allows_service = true,
         .unchanged_paths = {"~/go", "~/.cache/go-build"}},
        {.name = "ModulesConcurrently",
         .title = "8 launches at once fetch one Go module",
         .publish = publish_go_module,
         .setup_script = "go mod tidy; go clean -modcache; mkdir -p ~/go/pkg/mod",
         .driver_script =
             R"sh(for n in $(seq 8); do sandboxed 'go mod download; go mod verify' & launches+=" $!"; done
           for launch in $launches; do wait $launch; done; sandboxed 'GOPROXY=off go run .')sh",
         .allows_service = true,
         .unchanged_paths = {"~/go"}},
        {.name = "ModulesOffline",
         .title = "Go offline, from the host's cache",
         .publish = publish_go_module,
         .setup_script = "go mod tidy; go build -o /dev/null",
         .script = "export GOPROXY=off; go list -m all; go run .; go mod verify",
         .unchanged_paths = {"~/go", "~/.cache/go-build"}},
    });

const ScenarioGroup rust_tool_scenarios(
    "RustTools",
    {
        {.name = "Nextest",
         .title = "`cargo nextest run`",
         .is_extended = true,
         .publish = publish_crates,
         .script = R"sh(echo "#[test] fn step$step() { assert_eq!(leaf::answer(), 40) }" >> src/lib.rs
           cargo nextest run 2> log; grep -o '[0-9]* passed' log)sh",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.cargo"}},
        {.name = "Sccache",
         .title = "cargo with sccache, whose server also runs outside",
         .is_extended = true,
         .publish = publish_crates,
         .script = "export RUSTC_WRAPPER=sccache; cargo clean; cargo build; cargo clean; cargo start\n"
                   "sccache --show-stats | grep -c '^Cache hits  *[1-9]'",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.cache/sccache"}},
        {.name = "Maturin",
         .title = "`maturin develop`",
         .is_extended = true,
         .publish = publish_crates,
         .setup_script = "uv venv -q --python /usr/bin/python3",
         .script = "maturin develop --uv --bindings bin >&2; .venv/bin/app",
         .steps = kOutsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.cargo"}},
    });

// These tools need a newer Go than Debian's. Without fmt, the build compiles little of the standard library.
const std::string kSelectNewGoScript = "PATH=/opt/conda-compatibility/go/bin:$PATH\n";
const std::string kSmallGoProgramScript =
    R"(printf 'package main\nimport "svc.test/leaf"\nfunc main() { println(leaf.Answer) }\n' > main.go)"
    "\n";

const ScenarioGroup go_tool_scenarios(
    "GoTools",
    {
        {.name = "GolangciLint",
         .title = "golangci-lint",
         .is_extended = true,
         .publish = publish_go_module,
         .setup_script = kSmallGoProgramScript,
         .script = kSelectNewGoScript + R"sh(echo "func unused$step() {}" >> main.go; go mod tidy
           golangci-lint run --issues-exit-code 0)sh",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.cache/golangci-lint"}},
        {.name = "Task",
         .title = "Task runs `go install`",
         .is_extended = true,
         .publish = publish_go_module,
         .setup_script =
             kSmallGoProgramScript +
             R"(echo '{version: 3, tasks: {default: {sources: [main.go], cmds: [go mod tidy, go install]}}}' > Taskfile.yml)",
         .script =
             R"sh(echo "func init() { println($step) }" >> main.go; task; $(go env GOPATH)/bin/app 2>&1)sh",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/go"}},
        {.name = "Goreleaser",
         .title = "`goreleaser build`",
         .is_extended = true,
         .publish = publish_go_module,
         .setup_script = kSmallGoProgramScript + "git init -q; git add .; git commit -qm one",
         .script = kSelectNewGoScript +
                   "go mod tidy; goreleaser build --snapshot --clean --single-target; dist/*/app 2>&1",
         .steps = kOutsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/go"}},
    });

}  // namespace
}  // namespace cordon::test
