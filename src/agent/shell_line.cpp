#include "agent/shell_line.h"

#include <climits>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"

namespace cordon {
namespace {

// The kernel's limit on one argument (MAX_ARG_STRLEN), with 4 KiB pages.
constexpr size_t kMaxScriptSize = (128 << 10) - 1;

}  // namespace

ShellWrapper::ShellWrapper(std::string_view line, const std::string& directory, std::string_view prelude)
    : exchange_fd_(create_memory_file("")), prelude_size_(static_cast<off_t>(prelude.size())) {
  if (line.contains('\0')) fail("not run: the command has a NUL character");
  if (!write_all(exchange_fd_.get(), prelude)) fail_errno("write the shell prelude");
  // On macOS, /dev/fd/9 shares this offset. O_APPEND puts the final directory after the prelude on every
  // platform.
  check_syscall(lseek(exchange_fd_.get(), 0, SEEK_SET), "rewind the shell prelude");
  check_syscall(fcntl(exchange_fd_.get(), F_SETFL, O_APPEND), "set O_APPEND on the shell prelude");

  // The script is a single list, which the shell parses before the prelude or the line can define an alias.
  script_ = "exec 9<&0 </dev/null; ";
  if (!prelude.empty()) script_ += ". /dev/fd/9 >/dev/null 2>&1; ";
  if (!directory.empty()) {
    // A line that was meant for one directory must not run in another.
    script_ += format_text(
        "builtin cd -- {} || {{ echo \"cordon: not run: cannot enter the working directory; the next command "
        "starts in $PWD\" >&2; builtin pwd -P >&9; exit {}; }}; ",
        quote_shell_word(directory), kSandboxErrorStatus);
  }
  script_ += format_text(
      "eval -- {} 9<&-; {{ __cordon_status=$?; set +ex; builtin pwd -P >&9; }} 2>/dev/null; exit "
      "$__cordon_status",
      quote_shell_word(line));
  if (script_.size() > kMaxScriptSize)
    fail("not run: the command is over the limit of 128 KiB; write its data to a file in parts");
}

std::optional<std::string> ShellWrapper::get_final_directory() const {
  std::string text(PATH_MAX, '\0');
  const ssize_t size = pread(exchange_fd_.get(), text.data(), text.size(), prelude_size_);
  text.resize(size < 0 ? 0 : size);
  if (!text.starts_with('/') || !text.ends_with('\n') || text.contains('\0')) return std::nullopt;
  text.pop_back();
  return text;
}

}  // namespace cordon
