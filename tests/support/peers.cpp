#include "support/peers.h"

#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/format.h"
#include "base/json.h"
#include "support/disk.h"
#include "support/process.h"
#include "support/test_environment.h"

namespace cordon::test {
namespace {

const std::string kPeerModulesDirectory = "/opt/peers/node_modules";

}  // namespace

Strings make_srt_launcher(bool allows_service, const Strings& hidden_paths) {
  Strings quoted_paths;
  for (const std::string& path : hidden_paths) quoted_paths.push_back(to_json(Json::string(path)));
  write_text("~/.srt-settings.json",
             format_text(R"({{"network": {{"allowedDomains": [{}], "deniedDomains": []}},
      "filesystem": {{"denyRead": [{}], "allowWrite": ["."], "denyWrite": []}}}})",
                         allows_service ? R"("svc.test")" : "", join(quoted_paths, ", ")));
  return {kPeerModulesDirectory + "/.bin/srt", "--"};
}

Strings make_codex_launcher(bool allows_service) {
  // Codex masks this directory at every mount point that exposes it, and the test environment has some that
  // Codex cannot access.
  if (const std::string daemon_directory = format_text("/tmp/codex-daemon-{}", getuid());
      mkdir(daemon_directory.c_str(), 0700) == 0) {
    const ScopedPrivileges privileged;
    check_syscall(mount("codex", daemon_directory.c_str(), "tmpfs", 0,
                        format_text("mode=700,uid={}", getuid()).c_str()),
                  "mount", daemon_directory);
  }
  // Runs the native binary, because the npm launcher would add Node's startup time.
  Strings argv{run_setup("printf %s " + kPeerModulesDirectory + "/@openai/codex-linux-*/vendor/*/bin/codex"),
               "sandbox", "-c", "sandbox_mode=workspace-write"};
  if (allows_service) argv.insert(argv.end(), {"-c", "sandbox_workspace_write.network_access=true"});
  argv.emplace_back("--");
  return argv;
}

}  // namespace cordon::test
