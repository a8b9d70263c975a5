#include "base/error.h"

#include <cstring>

#include "base/files.h"
#include "base/format.h"
#include "base/text.h"

namespace cordon {

void fail_errno(std::string_view action, std::string_view subject) {
  const int error = errno;
  throw Error(format_text("cannot {}{}{}: {}", action, subject.empty() ? "" : " ", subject, strerror(error)),
              error);
}

void print_error(std::string_view line) {
  write_all(STDERR_FILENO, "cordon: " + escape_unprintable(line) + "\n");
}

}  // namespace cordon
