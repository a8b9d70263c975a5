// Compatibility scenarios for JavaScript's package managers, version managers and build tools other than npm.
#include "compatibility/registries.h"
#include "compatibility/scenario.h"

namespace cordon::test {
namespace {

const std::string kEmptyManifestScript = R"(echo '{"name": "app"}' > package.json)"
                                         "\n";
// Prints what the packages of this step and of all earlier ones export.
const std::string kRequireAllArguments = R"sh( -p "[$(seq -s, -f 'require("leaf%g")' $step)]")sh";
const std::string kRequireAllScript = "\nnode" + kRequireAllArguments;

const std::string kPackageManagers = "/opt/package-managers/node_modules";
const std::string kPnpmStore = "~/.local/share/pnpm/store";
const std::string kPnpm12AddScript =
    kPackageManagers + "/@pnpm/exe.linux-*64/pnpm add leaf$step >&2" + kRequireAllScript;

// Through any proxy, Node.js 26 drops pnpm 10's connection if the server's first TLS record arrives before
// the request is attached to it, which is common with a local server. pnpm's default retry would wait for 10
// s.
const std::string kRetryQuicklyScript =
    "export npm_config_fetch_retr{ies=30,y_mintimeout=1,y_maxtimeout=10}\n";

// Makes the packages of javascript.json resolvable from the project, and installs one more from the registry.
const std::string kLinkToolsScript = "ln -s /opt/javascript/node_modules ~\n" + kEmptyManifestScript;
const std::string kInstallLeafScript = "PATH=~/node_modules/.bin:$PATH; npm install leaf$step >&2\n";

const ScenarioGroup javascript_scenarios(
    "JavaScriptTools",
    {
        {.name = "Pnpm12",
         .title = "pnpm 12: `pnpm add` in a project installed outside",
         .publish = publish_npm_registry,
         .setup_script = kEmptyManifestScript,
         .script = kPnpm12AddScript,
         .check_script = "ls -A",
         .steps = kOutsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.local/share/pnpm"},
         .expected_report = {"`cordon allow write " + kPnpmStore + "`"},
         .remedy_options = {"--allow-write", kPnpmStore},
         .needs_remedy_only_without_namespaces = true},
        {.name = "Pnpm12FirstUse",
         .title = "pnpm 12, first used inside",
         .publish = publish_npm_registry,
         .setup_script = kEmptyManifestScript,
         .script = kPnpm12AddScript,
         .check_script = "ls -A",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.local/share/pnpm"},
         .expected_report = {"`cordon allow write " + kPnpmStore + "`"},
         .remedy_options = {"--allow-write", kPnpmStore},
         .needs_remedy_only_without_namespaces = true},
        {.name = "Pnpm12Reinstall",
         .title = "pnpm 12, removing `node_modules` before each install",
         .publish = publish_npm_registry,
         .setup_script = kEmptyManifestScript,
         .script = "rm -rf node_modules; " + kPnpm12AddScript,
         .check_script = "ls -A",
         .steps = kOutsideFirst,
         .allows_service = true},
        {.name = "Pnpm10",
         .title = "pnpm 10: `pnpm add` in a project installed outside",
         .publish = publish_npm_registry,
         .setup_script = kEmptyManifestScript,
         .script = kRetryQuicklyScript + "node " + kPackageManagers +
                   "/pnpm-10/bin/pnpm.cjs add leaf$step >&2" + kRequireAllScript,
         .check_script = "ls -A",
         .steps = kOutsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.local/share/pnpm"},
         .expected_report = {"`cordon allow write " + kPnpmStore + "`"},
         .remedy_options = {"--allow-write", kPnpmStore},
         .needs_remedy_only_without_namespaces = true},
        {.name = "Corepack",
         .title = "Corepack downloads the project's package manager",
         .publish = publish_npm_registry,
         .setup_script = "source=" + kPackageManagers +
                         R"sh(/pnpm-10; served=/var/tmp/code-host/pnpm; mkdir -p $served/-
           version=$(node -p "require('$source/package.json').version"); archive=$served/-/pnpm-$version.tgz
           tar c -C $source --transform 's/^./package/' . | gzip -1 > $archive
           echo '{"dist": {"tarball": "https://svc.test/pnpm/-/'${archive##*/}'"}}' > $served/$version
           printf '{"packageManager": "pnpm@%s+sha512.%.128s"}' $version "$(sha512sum $archive)" > package.json)sh",
         .script = kRetryQuicklyScript + "COREPACK_NPM_REGISTRY=https://svc.test " + kPackageManagers +
                   "/.bin/corepack pnpm add leaf$step >&2" + kRequireAllScript,
         .allows_service = true,
         .unchanged_paths = {"~/.cache/node"}},
        {.name = "Deno",
         .title = "`deno add` and `deno eval`",
         .publish = publish_npm_registry,
         .script =
             R"sh(export JSR_URL=https://svc.test/jsr; deno add npm:leaf$step; deno eval "console.log($(seq -s, -f '(await import("leaf%g")).default' $step))")sh",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.cache/deno"}},
        {.name = "Fnm",
         .title = "`fnm use` of a Node.js installed outside, then `npm install`",
         .publish = publish_npm_registry,
         .setup_script = kEmptyManifestScript + R"sh(echo 1.0.0 > .node-version
           release=node-v1.0.0-linux-$(node -p process.arch); cd /var/tmp/code-host; mkdir -p node/v1.0.0 $release/bin
           printf '#!/bin/sh\nRELEASE=1.0.0 exec %s "$@"' $(command -v node) > $release/bin/node; chmod +x $release/bin/node
           tar cJf node/v1.0.0/$release.tar.xz $release; fnm --node-dist-mirror https://svc.test/node install 1.0.0)sh",
         .script =
             R"sh(setup=$(fnm env --shell bash); eval "$setup"; fnm use; npm install leaf1 >&2; node -p process.env.RELEASE)sh" +
             kRequireAllScript,
         .allows_service = true,
         .unchanged_paths = {"~/.local/share/fnm"}},
        {.name = "Bun",
         .title = "`bun add` and `bun run`",
         .is_extended = true,
         .publish = publish_npm_registry,
         .setup_script = kEmptyManifestScript,
         .script = "bun add leaf$step >&2; bun" + kRequireAllArguments,
         .check_script = "ls -A",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.bun"}},
        {.name = "Yarn1",
         .title = "Yarn 1",
         .is_extended = true,
         .publish = publish_npm_registry,
         .setup_script =
             kLinkToolsScript +
             R"(printf '%s\n' 'registry "https://svc.test"' 'disable-self-update-check true' > ~/.yarnrc)",
         .script = "node ~/node_modules/yarn/bin/yarn.js add leaf$step >&2" + kRequireAllScript,
         .check_script = "ls -A",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.cache/yarn"}},
        {.name = "Yarn4",
         .title = "Yarn 4, with Plug'n'Play",
         .is_extended = true,
         .publish = publish_npm_registry,
         .setup_script = kLinkToolsScript +
                         R"(printf '%s\n' 'npmRegistryServer: https://svc.test' 'enableTelemetry: false' \
           'npmMinimalAgeGate: 0' > ~/.yarnrc.yml)",
         .script = "yarn=~/node_modules/@yarnpkg/cli-dist/bin/yarn.js; node $yarn add leaf$step >&2; node "
                   "$yarn node" +
                   kRequireAllArguments,
         .check_script = "ls -A",
         .steps = kInsideFirst,
         .allows_service = true,
         .unchanged_paths = {"~/.yarn"}},
        {.name = "Turborepo",
         .title = "Turborepo",
         .is_extended = true,
         .publish = publish_npm_registry,
         .setup_script = kLinkToolsScript +
                         R"sh(git init -q; mkdir a; printf '%s\n' node_modules .turbo out > .gitignore
           npm pkg set packageManager=npm@$(npm -v) 'workspaces[]=a'
           echo '{"name": "a", "scripts": {"build": "node -p \"require(`leaf$step`)\" > out"}}' | tr '`' "'" > a/package.json
           echo '{"tasks": {"build": {"env": ["step"], "outputs": ["out"]}}}' > turbo.json)sh",
         .script = kInstallLeafScript +
                   "turbo run build >&2; rm a/out; turbo run build | grep -o 'cache hit'; cat a/out",
         .steps = kOutsideFirst,
         .allows_service = true},
        {.name = "Nx",
         .title = "Nx, with its daemon",
         .is_extended = true,
         .publish = publish_npm_registry,
         .setup_script = kLinkToolsScript +
                         R"sh(git init -q; mkdir a; printf '%s\n' node_modules .nx out > .gitignore
           echo '{"neverConnectToCloud": true, "analytics": false}' > nx.json
           echo '{"name": "a", "targets": {"build": {"command": "node -p \"require(`leaf$step`)\" > a/out",
             "cache": true, "inputs": [{"env": "step"}], "outputs": ["{projectRoot}/out"]}}}' | tr '`' "'" > a/project.json)sh",
         .script = kInstallLeafScript + "nx build a >&2; rm a/out; nx build a >&2; cat a/out",
         .steps = kOutsideFirst,
         .allows_service = true},
        {.name = "Vite",
         .title = "`vite build`",
         .is_extended = true,
         .publish = publish_npm_registry,
         .setup_script = kLinkToolsScript + "echo '<script type=module src=main.js></script>' > index.html",
         .script = kInstallLeafScript + R"sh(echo "import name from 'leaf$step'; console.log(name)" > main.js
           vite build >&2; grep -oh leaf$step dist/assets/*.js)sh",
         .steps = kInsideFirst,
         .allows_service = true},
        {.name = "Eslint",
         .title = "`eslint --fix --cache`",
         .is_extended = true,
         .publish = publish_npm_registry,
         .setup_script =
             kLinkToolsScript +
             R"sh(echo 'module.exports = [{name: require("leaf1"), rules: {"prefer-const": 2}}]' > eslint.config.js
           echo 'let a = 1' > main.js)sh",
         .script = kInstallLeafScript + "eslint --fix --cache; cat main.js",
         .allows_service = true},
        {.name = "TypeScript",
         .title = "`tsc --build`",
         .is_extended = true,
         .publish = publish_npm_registry,
         .setup_script =
             kLinkToolsScript +
             R"(echo '{"compilerOptions": {"module": "nodenext", "incremental": true}}' > tsconfig.json)",
         .script =
             kInstallLeafScript +
             R"sh(echo "import name from 'leaf$step'; console.log(name)" > main.ts; tsc --build; node main.js)sh",
         .steps = kInsideFirst,
         .allows_service = true},
        {.name = "Next",
         .title = "`next build`",
         .is_extended = true,
         .publish = publish_npm_registry,
         .setup_script = kLinkToolsScript +
                         R"sh(mkdir pages; echo 'module.exports = {turbopack: {root: "/"}}' > next.config.js
           echo 'import name from "leaf1"; export default function Page() { return <p>{name}</p> }' > pages/index.js)sh",
         .script = kInstallLeafScript +
                   "next build >&2; grep -o '<p>leaf1</p>' .next/server/pages/index.html",
         .allows_service = true},
    });

}  // namespace
}  // namespace cordon::test
