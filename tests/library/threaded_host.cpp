// A multithreaded libcordon client that prints each failed check. The integration tests run it.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cordon/cordon.hpp>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <thread>

namespace {

std::atomic<int> failure_count = 0;

void expect(bool condition, const std::string& guarantee) {
  if (condition) return;
  ++failure_count;
  std::cerr << "check failed: " + guarantee + "\n";
}

cordon::Request make_shell_request(const std::string& line) {
  return {.arguments = {"sh", "-c", line}, .streams = {-1, -1, STDERR_FILENO}};
}

template <typename Function>
std::string capture_error_message(Function function) {
  try {
    function();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

// Returns the process-wide state that the library must not modify.
std::string get_process_state() {
  std::string state = std::filesystem::current_path();
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    for (const char* field : {"Umask", "SigBlk", "SigIgn", "SigCgt", "NoNewPrivs", "Seccomp", "Threads"}) {
      if (line.starts_with(field)) state += line;
    }
  }
  for (char** variable = environ; *variable != nullptr; ++variable) state += *variable;
  for (const auto& descriptor : std::filesystem::directory_iterator("/proc/self/fd"))
    state += descriptor.path();
  return state;
}

void run_from_many_threads(const cordon::Session& session) {
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int thread_index = 0; thread_index < 8; ++thread_index) {
    threads.emplace_back([&session, thread_index] {
      for (int iteration = 0; iteration < 10; ++iteration) {
        const std::string name = std::to_string(thread_index) + ".pem";
        cordon::Request request =
            make_shell_request("true 2>/dev/null > " + name + "; exit " + std::to_string(thread_index));
        bool received_denial = false;
        request.on_denial = [&](const cordon::Denial& denial) {
          received_denial |= denial.target.ends_with("/" + name);
        };
        expect(session.run(request) == thread_index, "each thread receives the exit status of its command");
        expect(received_denial, "each thread receives the denial of its command");
      }
    });
  }
}

void check_caller_descriptors(const cordon::Session& session) {
  std::array<int, 2> pipe_fds{};
  expect(pipe2(pipe_fds.data(), O_CLOEXEC) == 0, "pipe2 succeeds");
  cordon::Request request = make_shell_request("echo $A$GITHUB_TOKEN $PWD");
  request.environment = {"A=mine", "GITHUB_TOKEN=dummy", "PATH=/usr/bin:/bin"};
  request.directory = "/usr";
  request.streams[1] = pipe_fds[1];
  expect(session.run(request) == 0, "a command runs with the caller's pipe");
  close(pipe_fds[1]);
  std::string output(100, '\0');
  output.resize(read(pipe_fds[0], output.data(), output.size()));
  expect(output == "mine /usr\n",
         "a command gets the requested directory and environment, without secret variables");
  expect(read(pipe_fds[0], output.data(), 1) == 0, "no process keeps the pipe's write end open");
  close(pipe_fds[0]);
}

void check_command_termination(const cordon::Session& session) {
  const cordon::Request sleep_request{.arguments = {"sleep", "1000"}, .streams = {-1, -1, -1}};
  cordon::Command signalled_command = session.start(sleep_request);
  const std::jthread signaller([&] { signalled_command.signal(SIGTERM); });
  expect(signalled_command.wait() == 128 + SIGTERM, "another thread can signal a command");

  std::optional<cordon::Command> orphan;
  std::jthread([&] {
    orphan = session.start(make_shell_request("until test -e go; do sleep 0.01; done"));
  }).join();
  expect(session.run(make_shell_request("touch go")) == 0 && orphan && orphan->wait() == 0,
         "a command outlives the thread that started it");

  cordon::Request timeout_request = sleep_request;
  timeout_request.timeout = std::chrono::milliseconds(20);
  std::string notice;
  timeout_request.on_notice = [&](const std::string& line) { notice = line; };
  expect(session.run(timeout_request) == 124 && !notice.empty(),
         "a timeout results in status 124 and a notice");

  cordon::Request throwing_request = make_shell_request("touch a.pem 2>/dev/null; sleep 1000");
  throwing_request.on_denial = [](const cordon::Denial&) { throw std::runtime_error("mine"); };
  expect(capture_error_message([&] { session.run(throwing_request); }) == "mine",
         "a callback's exception stops the command");
}

void check_invalid_input(const cordon::Session& session) {
  expect(capture_error_message([] { cordon::Policy("/absent"); }).contains("/absent"),
         "the error for a missing directory contains its path");
  expect(capture_error_message([] { cordon::Policy(".", {"{"}); }).contains("JSON"),
         "malformed settings are an error");
  expect(!capture_error_message([&] { session.run({}); }).empty(), "empty arguments are an error");
  expect(capture_error_message([&] {
           session.run({.arguments = {"true"}, .streams = {-1, 999, -1}});
         }).contains("999"),
         "the error for a closed fd contains its number");
  expect(session.run({.arguments = {"absent"}, .streams = {-1, -1, -1}}) == 127,
         "a missing program results in status 127");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  // libc installs an internal signal handler when the first thread is created.
  std::jthread([] {}).join();
  // /proc/self/status may still count a thread briefly after it is joined.
  while (!get_process_state().contains("Threads:\t1S")) usleep(1000);
  const std::string initial_state = get_process_state();
  const std::string error = capture_error_message([&] {
    const cordon::Session session(
        cordon::Policy(argv[1], {R"({"sandbox": {"filesystem": {"denyWrite": ["*.pem"]}}})"}));
    run_from_many_threads(session);
    check_caller_descriptors(session);
    check_command_termination(session);
    check_invalid_input(session);
  });
  expect(error.empty(), error);
  for (int attempt = 0; attempt < 3000 && get_process_state() != initial_state; ++attempt) usleep(10'000);
  expect(get_process_state() == initial_state, "the host process's state is unchanged; expected: " +
                                                   initial_state + "\nactual: " + get_process_state());
  expect(waitpid(-1, nullptr, WNOHANG) < 0, "the host process has no child to reap");
  return failure_count;
}
