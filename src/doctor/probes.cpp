#include "doctor/probes.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>
#include <functional>

#include "base/error.h"
#include "base/exit_status.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/format.h"
#include "base/installation.h"
#include "base/paths.h"
#include "base/pipe.h"
#include "base/system.h"
#include "session/run.h"

namespace cordon {
namespace {

using Level = Finding::Level;

constexpr int kProbeSucceeded = 0;
constexpr int kProbeDenied = 1;
constexpr unsigned kProbeTimeoutSeconds = 20;

struct ProbeResult {
  int status;
  std::string output;

  std::string describe() const {
    return output.empty() ? format_text("the probe exited with status {}", status)
                          : std::string(trim(output));
  }
};

// `action` must succeed in the control run and be denied in the sandbox.
struct Probe {
  const char* subject;
  const char* guarantee;
  const char* action;
  std::string argument;
  std::optional<Entry> grant;  // The control run uses a sandbox with this grant, or no sandbox if unset.
};

class ProbeTempDirectory {
 public:
  ProbeTempDirectory() {
    const char* temp = getenv("TMPDIR");
    path_ =
        resolve_path(temp != nullptr && temp[0] == '/' ? temp : "/tmp").real_path + "/cordon-doctor-XXXXXX";
    if (mkdtemp(path_.data()) == nullptr) fail_errno("create", path_);
  }
  ProbeTempDirectory(const ProbeTempDirectory&) = delete;
  ProbeTempDirectory& operator=(const ProbeTempDirectory&) = delete;
  ~ProbeTempDirectory() { remove_tree(path_); }

  std::string operator/(std::string_view name) const { return join_path(path_, name); }

 private:
  std::string path_;
};

template <typename Address>
Fd listen_on_address(int family, Address& address) {
  Fd listener = create_cloexec_socket(family, SOCK_STREAM, Blocking::yes);
  check_syscall(listener.get(), "create a socket");
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t length = sizeof address;
  check_syscall(bind(listener.get(), generic, length), "bind a socket");
  check_syscall(listen(listener.get(), SOMAXCONN), "listen on a socket");
  check_syscall(getsockname(listener.get(), generic, &length), "get a socket's address");
  return listener;
}

class Prober {
 public:
  Prober() {
    settings_.directories = {.working = temp_directory_ / "project",
                             .project = temp_directory_ / "project",
                             .home = temp_directory_ / "home",
                             .user_settings = temp_directory_ / "home/.claude",
                             .managed_settings = temp_directory_ / "managed",
                             .state = temp_directory_ / "state",
                             .cache = temp_directory_ / "cache"};
    create_directories(settings_.directories.project, 0700);
    create_directories(temp_directory_ / "home/.aws", 0700);
    replace_file(temp_directory_ / "home/.aws/credentials", "dummy", 0600);
  }

  std::vector<Finding> run_probes(const std::optional<std::string>& namespace_fix) {
    const ProbeResult launch = run_sandboxed("create", "file", std::nullopt);
    if (launch.status != kProbeSucceeded) return {{Level::problem, "Launch", launch.describe()}};
    std::vector<Finding> findings{{Level::ok, "Launch", "a sandbox starts"}};
    const std::string host_namespace = read_symlink("/proc/self/ns/pid").value_or("none");
    findings.push_back(
        {Level::ok, "Mode", namespace_fix ? detect_linux_mode(host_namespace, *namespace_fix) : "Seatbelt"});

    sockaddr_in tcp_address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const Fd tcp_server = listen_on_address(AF_INET, tcp_address);
    const std::string port = std::to_string(ntohs(tcp_address.sin_port));
    // On Linux the socket is bound through /proc/self/fd, because the temporary directory's path may not fit
    // in `sun_path`.
    const Fd home(check_syscall(open(settings_.directories.home.c_str(), O_PATH | O_CLOEXEC), "open",
                                settings_.directories.home));
    sockaddr_un unix_address{.sun_family = AF_UNIX};
    const std::string socket_directory = namespace_fix ? get_proc_fd_path(home) : settings_.directories.home;
    const std::string path = socket_directory + "/socket";
    if (path.size() >= sizeof unix_address.sun_path) fail("TMPDIR is too long for the path of a socket");
    path.copy(unix_address.sun_path, path.size());
    const Fd unix_server = listen_on_address(AF_UNIX, unix_address);

    const std::vector<Probe> probes{
        {"Writes", "a write outside the project is denied", "create", "../home/file"},
        {"Protected names", "a protected name cannot be created", "create", ".mcp.json"},
        {"Hidden files", "a credential file cannot be read", "read", "../home/.aws/credentials"},
        {"Hidden variables", "a secret variable is removed from the environment", "variable", "GITHUB_TOKEN"},
        {"Network", "the host's ports cannot be reached", "connect", port},
        {"Proxy", "only an allowed destination is relayed", "tunnel", port,
         Entry{Key::allow_local_ports, port}},
        {"Sockets", "the host's Unix sockets cannot be reached", "socket", "../home/socket"},
        {"Processes", "the host's processes cannot be inspected or signalled", "process",
         format_text("{} {}", host_namespace, getpid())},
    };
    for (const Probe& probe : probes) findings.push_back(evaluate_probe(probe));
    if (namespace_fix)
      findings.push_back(evaluate_probe(
          {"System calls", "a file cannot be leased, which would stall other sandboxes", "lease", "file"}));
    return findings;
  }

 private:
  std::string detect_linux_mode(const std::string& host_namespace, const std::string& namespace_fix) const {
    if (run_sandboxed("namespace", host_namespace, std::nullopt).status == kProbeDenied)
      return run_sandboxed("traced", "", std::nullopt).status == kProbeSucceeded ? "tracing" : "namespaces";
    return "Landlock, as this host provides no user namespaces. Reading many files is slower, and UDP and "
           "writes to /tmp do not work. For namespaces, " +
           namespace_fix;
  }

  Finding evaluate_probe(const Probe& probe) const {
    const ProbeResult sandboxed = run_sandboxed(probe.action, probe.argument, std::nullopt);
    const ProbeResult control =
        probe.grant ? run_sandboxed(probe.action, probe.argument, probe.grant) : run_unsandboxed(probe);
    if (sandboxed.status == kProbeSucceeded) {
      return {
          Level::problem, probe.subject,
          format_text("this guarantee does not hold on this host: {}", probe.guarantee),
          "do not rely on cordon on this host, and report this with the output of `cordon doctor --json`"};
    }
    if (sandboxed.status != kProbeDenied) return {Level::problem, probe.subject, sandboxed.describe()};
    if (control.status == kProbeSucceeded) return {Level::ok, probe.subject, probe.guarantee};
    return {Level::problem, probe.subject,
            format_text("cannot verify that {}: the probe also fails where it is allowed ({})",
                        probe.guarantee, control.describe())};
  }

  ProbeResult run_sandboxed(const char* action, const std::string& argument,
                            const std::optional<Entry>& grant) const {
    Settings settings = settings_;
    if (grant) settings.entries.push_back(*grant);
    return run_in_child(
        [&] { return run_confined(settings, {.arguments = {program_, action, argument}, .quiet = true}); });
  }

  ProbeResult run_unsandboxed(const Probe& probe) const {
    return run_in_child([&] {
      return check_syscall(
          execl(program_.c_str(), program_.c_str(), probe.action, probe.argument.c_str(), nullptr), "run",
          program_);
    });
  }

  // Runs `body` in a child process detached from the terminal, because a launch changes signal dispositions,
  // rlimits and fds.
  ProbeResult run_in_child(const std::function<int()>& body) const {
    Pipe pipe;
    const Fd& reader = pipe.reader;
    Fd& writer = pipe.writer;
    const pid_t child = check_syscall(fork(), "start a probe");
    if (child == 0) {
      try {
        set_up_probe_process(writer.get());
        _exit(body());
      } catch (const std::exception& error) {
        write_all(writer.get(), error.what());
        _exit(kSandboxErrorStatus);
      }
    }
    writer.reset();
    std::string output = read_all(reader.get(), "a probe's output");
    int status = 0;
    check_syscall(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), "wait for a probe");
    return {to_exit_status(status), std::move(output)};
  }

  void set_up_probe_process(int output_fd) const {
    setsid();
    alarm(kProbeTimeoutSeconds);
    check_syscall(chdir(settings_.directories.working.c_str()), "enter", settings_.directories.working);
    check_syscall(dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO), "open /dev/null");
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
      check_syscall(dup2(output_fd, stream), "redirect a probe");
    clearenv();
    setenv("HOME", settings_.directories.home.c_str(), 1);
    setenv("TMPDIR", (temp_directory_ / "").c_str(), 1);
    setenv("GITHUB_TOKEN", "dummy", 1);
  }

  const ProbeTempDirectory temp_directory_;
  const std::string program_ = get_helper_path("cordon-probe");
  Settings settings_;
};

}  // namespace

std::vector<Finding> probe_layers(const std::optional<std::string>& namespace_fix) {
  return Prober().run_probes(namespace_fix);
}

}  // namespace cordon
