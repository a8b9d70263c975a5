// Compatibility scenarios for programs that ignore TMPDIR or need a home directory, databases, and concurrent
// launches.
#include "compatibility/scenario.h"

namespace cordon::test {
namespace {

const std::string kWriteToTmp = "echo written > /tmp/x; cat /tmp/x";

const std::string kCreatePageScript = "echo '<p id=a></p><script>a.innerText = 6 * 7</script>' > page.html";
// The last two flags stop Chromium from contacting Google's servers.
const std::string kChromiumFlags =
    " --headless --disable-gpu --no-first-run --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND'";
const std::string kRenderPageArguments =
    kChromiumFlags + " --dump-dom file://$PWD/page.html | grep -o '>42<'";

std::string make_postgresql_script(const std::string& server_options, const std::string& host) {
  return "PATH=$(echo /usr/lib/postgresql/*/bin):$PATH; initdb --no-sync -A trust db >&2\n"
         "pg_ctl -w -D db -o \"-F " +
         server_options + "\" start >&2; trap 'pg_ctl -D db -m immediate stop >&2' EXIT\npsql -h " + host +
         " -Atc 'create table t as select 6 * 7; table t' postgres";
}

const ScenarioGroup system_scenarios(
    "System",
    {
        {.name = "Tmpfile",
         .title = "C's `tmpfile()`",
         .setup_script = R"sh(echo '#include <stdio.h>
           int main() { FILE* f = tmpfile(); if (!f) return 1; putc(42, f); rewind(f); printf("%d", getc(f)); }' | cc -xc -)sh",
         .script = "./a.out"},
        {.name = "Tmux",
         .title = "tmux",
         .script =
             "tmux new -d 'echo in-tmux > out; tmux wait -S done; sleep 100'; timeout 30 tmux wait done\n"
             "cat out; tmux kill-server"},
        {.name = "WriteToTmp",
         .title = "A script that writes `/tmp/x`",
         .script = "set +e; " + kWriteToTmp + "; echo done",
         .expected_report = {"denied write /tmp/x", "$TMPDIR", "cordon allow write /tmp/x"},
         .remedy_options = {"--allow-write", "/tmp/x"},
         .needs_remedy_only_without_namespaces = true},
        {.name = "WriteToTmpFromProjectUnderTmp",
         .title = "The same, in a project under `/tmp`",
         .setup_script = "git init -q /tmp/work",
         .working_directory = "/tmp/work",
         .script = kWriteToTmp + "; cp /tmp/x .; git add x",
         .check_script = "git status --short",
         .expected_report = {"denied write /tmp/x", "$TMPDIR", "cordon allow write /tmp/x"},
         .remedy_options = {"--allow-write", "/tmp/x"},
         .needs_remedy_only_without_namespaces = true},
        {.name = "Chromium",
         .title = "Headless Chromium",
         .is_extended = true,
         .setup_script = kCreatePageScript,
         .script = "timeout 60 chromium" + kRenderPageArguments,
         .expected_report = {"chromium", "--no-sandbox"}},
        {.name = "ChromiumWithNoSandbox",
         .title = "The same with `--no-sandbox`",
         .is_extended = true,
         .setup_script = kCreatePageScript,
         .script = "timeout 60 chromium --no-sandbox" + kRenderPageArguments},
        {.name = "Playwright",
         .title = "Playwright, on a page from localhost",
         .is_extended = true,
         .setup_script = kCreatePageScript,
         .script = R"sh(timeout 60 node -e '
           http.createServer((_, out) => out.setHeader("Content-Type", "text/html").end(fs.readFileSync("page.html")))
             .listen(8000).unref()
           require("/opt/browser/node_modules/playwright-core").chromium
             .launch({executablePath: child_process.execSync("command -v chromium").toString().trim(),
                      args: ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost"]})
             .then(async browser => {
               const page = await browser.newPage()
               await page.goto("http://localhost:8000/")
               await page.screenshot({path: "page.png"})
               console.log(await page.textContent("#a"))
               await browser.close()
             })')sh",
         .check_script = "head -c4 page.png | grep -ao PNG"},
        {.name = "Sqlite",
         .title = "SQLite in WAL mode, from two processes",
         .script =
             R"sh(sqlite3 db 'pragma journal_mode = wal' 'create table t(n)' 'insert into t values (1)' \
           '.system sqlite3 db "insert into t values (2)"' 'select sum(n) from t' vacuum)sh",
         .check_script = "sqlite3 db 'select count(*) from t'"},
        {.name = "PostgresqlOnLoopback",
         .title = "PostgreSQL on loopback",
         .script = make_postgresql_script("-k ''", "localhost")},
        {.name = "PostgresqlOnASocket",
         .title = "PostgreSQL on a Unix socket in the project",
         .is_extended = true,
         .script = make_postgresql_script("-h '' -k $PWD", "$PWD")},
        {.name = "ConcurrentLaunches",
         .title = "3 rounds of 20 launches at once, while the host runs git",
         .setup_script = "git init -q; git commit -q --allow-empty -m first; git config gc.auto 0",
         .check_script =
             "git add -A; git commit -q --allow-empty -m last; git log --format= --name-only | sort -u",
         .driver_script =
             R"sh(while [ ! -e ~/done ]; do git add -A; git commit -q --allow-empty -m more; sleep 0.02; done &
           host=$!; trap 'touch ~/done' EXIT
           for round in 1 2 3; do
             launches=
             for n in $(seq 20); do sandboxed "git rev-parse HEAD > /dev/null; touch $round-$n" & launches+=" $!"; done
             for launch in $launches; do wait $launch || lost=$((lost + 1)); done
           done
           touch ~/done; wait $host; echo "lost ${lost:=0}" >&2; test $lost = 0)sh"},
    });

}  // namespace
}  // namespace cordon::test
