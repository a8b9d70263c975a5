// usage: access_probe (read PATH | write PATH | port N | variable NAME | call N)...
// Attempts each access and prints those that succeed, then prints "tried".
#include <netinet/in.h>
#include <sys/socket.h>

#include <print>

#include "base/error.h"
#include "base/fd.h"

namespace {

bool try_access(std::string_view operation, const char* target) {
  using cordon::Fd;
  if (operation == "read") return static_cast<bool>(Fd(open(target, O_RDONLY)));
  if (operation == "write") return static_cast<bool>(Fd(open(target, O_WRONLY | O_CREAT, 0600)));
  if (operation == "variable") return getenv(target) != nullptr;
  const long number = strtol(target, nullptr, 10);
  if (operation == "call") return syscall(number, 0, 0, 0) >= 0 || (errno != ENOSYS && errno != EPERM);
  const sockaddr_in address{AF_INET, htons(number), {htonl(INADDR_LOOPBACK)}};
  return connect(Fd(socket(AF_INET, SOCK_STREAM, 0)).get(), reinterpret_cast<const sockaddr*>(&address),
                 sizeof address) == 0;
}

}  // namespace

int main(int argc, char** argv) try {
  for (int index = 1; index + 1 < argc; index += 2) {
    if (try_access(argv[index], argv[index + 1])) std::print("{} {}\n", argv[index], argv[index + 1]);
  }
  std::print("tried\n");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
