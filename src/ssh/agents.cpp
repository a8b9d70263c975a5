#include "ssh/agents.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <thread>

#include "base/byte_reader.h"
#include "base/files.h"
#include "base/pipe.h"
#include "base/spawn.h"

namespace cordon::ssh {
namespace {

constexpr size_t kMaxAgentMessageSize = 256 << 10;  // OpenSSH's limit.
constexpr int kAgentStartTimeoutMs = 5000;

std::optional<std::string> read_exactly(const Fd& socket, size_t size) {
  std::string bytes(size, '\0');
  for (size_t offset = 0; offset < size;) {
    std::array<pollfd, 2> poll_fds{{{socket.get(), POLLIN, 0}, {kFirstPassedFd, POLLIN, 0}}};
    if (poll(poll_fds.data(), poll_fds.size(), -1) < 0 || poll_fds[1].revents != 0) return std::nullopt;
    const ssize_t count = read(socket.get(), &bytes[offset], size - offset);
    if (count <= 0) return std::nullopt;
    offset += count;
  }
  return bytes;
}

// Uses a fixed PATH, because the caller's PATH may include project directories.
pid_t start_script(const char* script, Strings arguments, const std::vector<int>& fds) {
  arguments.insert(arguments.begin(), {"/bin/sh", "-c", script, "sh"});
  return spawn_detached(arguments, {"PATH=/usr/bin:/bin:/run/current-system/sw/bin"}, fds);
}

}  // namespace

std::optional<std::string> read_message(const Fd& socket) {
  const auto header = read_exactly(socket, 4);
  const size_t size = header ? ByteReader(*header, "length").read_uint(4) : 0;
  return size == 0 || size > kMaxAgentMessageSize ? std::nullopt : read_exactly(socket, size);
}

bool write_message(const Fd& socket, std::string_view message) {
  return write_all(socket.get(), to_big_endian(message.size(), 4) + std::string(message));
}

std::string query_agent(const Fd& agent, std::string_view message) {
  return agent && write_message(agent, message) ? read_message(agent).value_or("") : "";
}

Fd connect_to_agent(const std::string& path) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  if (path.empty() || path.size() >= sizeof address.sun_path) return {};
  path.copy(address.sun_path, path.size());
  Fd agent(socket(AF_UNIX, SOCK_STREAM, 0));
  return connect(agent.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 ? std::move(agent)
                                                                                          : Fd();
}

std::optional<std::string> run_openssh_tool(Strings arguments, std::string_view input) {
  Pipe output;
  const pid_t pid = start_script(R"(exec "$@" <&3 >&4)", std::move(arguments),
                                 {create_memory_file(input).get(), output.writer.get()});
  output.writer.reset();
  std::string text = read_all(output.reader.get(), "the output of OpenSSH");
  int status = -1;
  waitpid(pid, &status, 0);
  return status == 0 ? std::optional(std::move(text)) : std::nullopt;
}

std::string compute_fingerprint(const PublicKey& key) {
  const std::string listing =
      run_openssh_tool({"ssh-keygen", "-lE", "sha256", "-f", "-"}, key.format_line()).value_or("");
  const auto words = split(listing, ' ');
  if (words.size() < 2) fail("ssh-keygen cannot read the key");
  return std::string(words[1]);
}

PrivateAgent::PrivateAgent(const std::string& state_directory, const std::string& key_file) {
  create_directories(state_directory, 0700);
  std::string socket_directory = state_directory + "/ssh-XXXXXX";
  if (mkdtemp(socket_directory.data()) == nullptr) fail_errno("create", socket_directory);
  Pipe liveness_pipe;
  process_.pid =
      start_script(R"(cd "$1" || exit; ssh-agent -D -a socket & read -r _ <&3; kill $!; wait; rm -r "$1")",
                   {socket_directory}, {liveness_pipe.reader.get()});
  process_.liveness_fd = std::move(liveness_pipe.writer);
  // `sun_path` is short, so connect by a path relative to the socket's directory.
  check_syscall(chdir(socket_directory.c_str()), "enter", socket_directory);
  for (int elapsed_ms = 0; !(socket_ = connect_to_agent("socket")); ++elapsed_ms) {
    if (elapsed_ms == kAgentStartTimeoutMs) fail("ssh-agent did not start; install OpenSSH's client");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  const char* add_script = R"(cd "$1" && SSH_AUTH_SOCK=socket exec ssh-add -k -- "$2")";
  if (!key_file.empty() && !run_openssh_tool({"sh", "-c", add_script, "sh", socket_directory, key_file}))
    fail("{} needs a passphrase, or cannot be loaded", key_file);
  unlink("socket");
}

PrivateAgent::ChildProcess::~ChildProcess() {
  liveness_fd.reset();
  if (pid > 0) waitpid(pid, nullptr, 0);
}

}  // namespace cordon::ssh
