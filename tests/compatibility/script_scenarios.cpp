// Compatibility scenarios for Node and Python and their package managers.
#include "compatibility/scenario.h"
#include "support/code_host.h"
#include "support/disk.h"

namespace cordon::test {
namespace {

void publish_npm_packages() {
  CodeHost::publish_npm_package(
      "leaf", "echo 'module.exports = 42' > index.js; mkdir .vscode .idea; touch .vscode/a .idea/a");
  CodeHost::publish_npm_package(
      "tool", R"(printf '#!/usr/bin/env node\nconsole.log(require("leaf"))' > cli.js)",
      R"(, "dependencies": {"leaf": "1"}, "bin": {"tool": "cli.js"}, "scripts": {"postinstall": "touch built"})");
}

void publish_wheel() {
  const std::string wheel_url = CodeHost::publish_wheel("demo");
  write_text(CodeHost::kDirectory + "/links.html", "<a href='" + wheel_url + "'>demo</a>");
  // uv rejects self-signed certificates.
  write_text("~/.config/uv/uv.toml", "allow-insecure-host = ['svc.test']\n");
}

const std::string kWheelUrl = "https://svc.test/demo-1.0-py3-none-any.whl";
const std::string kImportDemoScript = "\n.venv/bin/python -c 'import demo; print(demo.answer)'";

const ScenarioGroup node_scenarios(
    "Node",
    {
        {.name = "NpmInstall",
         .title = "`npm install`, with install scripts",
         .publish = publish_npm_packages,
         .setup_script = "echo {} > package.json",
         .script = "npm install tool >&2; node_modules/.bin/tool",
         .check_script = "find . | sort; grep -v integrity package-lock.json",
         .allows_service = true,
         .unchanged_paths = {"~/.npm"}},
        {.name = "NpmOffline",
         .title = "`npm ci` offline, from the host's cache",
         .publish = publish_npm_packages,
         .setup_script = "echo {} > package.json; npm install tool; rm -r node_modules",
         .script = "npm ci --offline >&2; node_modules/.bin/tool",
         .unchanged_paths = {"~/.npm"}},
        {.name = "Npx",
         .title = "`npx` of a package that is not installed",
         .publish = publish_npm_packages,
         .script = "npx --yes tool",
         .allows_service = true,
         .unchanged_paths = {"~/.npm"}},
        {.name = "ChildProcesses",
         .title = "Node's child processes and workers",
         .setup_script =
             R"sh(echo 'process.on("message", n => process.send(2 * n, () => process.exit()))' > child.js)sh",
         .script = R"sh(node -e '
           console.log(child_process.execSync("cat", {input: "piped"}).toString())
           const child = child_process.fork("child.js", {execArgv: []})
           child.on("message", n => new worker_threads.Worker(`console.log(${n})`, {eval: true})).send(21)')sh"},
    });

const ScenarioGroup python_scenarios(
    "Python",
    {
        {.name = "VenvAndPip",
         .title = "A venv, and `pip install`",
         .publish = publish_wheel,
         .script = "python3 -m venv .venv; .venv/bin/pip -q install " + kWheelUrl + " 2>&1" +
                   kImportDemoScript,
         .allows_service = true,
         .unchanged_paths = {"~/.cache/pip"}},
        {.name = "PipOffline",
         .title = "pip offline, from the host's cache",
         .publish = publish_wheel,
         .setup_script = "pip download -d ~/downloads " + kWheelUrl,
         .script = "pip download -d wheels " + kWheelUrl + " | grep -o 'Using cached'; ls wheels",
         .unchanged_paths = {"~/.cache/pip"}},
        {.name = "Uv",
         .title = "`uv add` and `uv run`",
         .is_extended = true,
         .publish = publish_wheel,
         .script = "uv init -q --bare; uv add -q --no-index -f https://svc.test/links.html demo 2>&1\n"
                   "uv run --no-sync python -c 'import demo; print(demo.answer)'",
         .allows_service = true,
         .unchanged_paths = {"~/.cache/uv"}},
        {.name = "UvOffline",
         .title = "`uv sync` offline, from the host's cache",
         .is_extended = true,
         .publish = publish_wheel,
         .setup_script = "uv init --bare; uv add " + kWheelUrl + "; rm -r .venv",
         .script = "uv sync --offline 2>&1 | grep -ci warning || true" + kImportDemoScript,
         .unchanged_paths = {"~/.cache/uv"}},
        {.name = "Multiprocessing",
         .title = "multiprocessing, by each start method",
         .setup_script = R"sh(printf '%s\n' 'import multiprocessing as m' 'if __name__ == "__main__":' \
           '  for way in m.get_all_start_methods():' \
           '    with m.get_context(way).Pool(2) as pool: print(way, pool.map(abs, [-1, -2]))' \
           '  with m.Manager() as manager: print(manager.list([3]))' > pool.py)sh",
         .script = "timeout 60 python3 pool.py"},
        {.name = "Asyncio",
         .title = "asyncio: a thread, a subprocess and a server",
         .setup_script = R"sh(printf '%s\n' 'import asyncio as a' 'async def main():' \
           '  print(await a.to_thread(abs, -1))' \
           '  print(await (await a.create_subprocess_shell("echo child", stdout=-1)).communicate())' \
           '  await a.start_server(lambda _, out: out.write(b"served\n"), "localhost", 8000)' \
           '  reader, writer = await a.open_connection("localhost", 8000)' \
           '  print(await reader.readline())' 'a.run(main())' > loop.py)sh",
         .script = "timeout 30 python3 loop.py"},
    });

}  // namespace
}  // namespace cordon::test
