#include "git/provenance/rejected_updates.h"

#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "base/string_record.h"

namespace cordon {
namespace {

// The file is a string record: this header, then one nested record per update.
constexpr const char* kRejectedUpdatesHeader = "cordon rejected updates 1";
constexpr size_t kFieldCount = 11;
constexpr size_t kMaxListSize = 256 << 20;

}  // namespace

std::string get_rejected_updates_path(const std::string& state_directory) {
  return state_directory + "/rejected-updates";
}

std::string read_directory_identity(const std::string& path) {
  const auto status = get_file_status(path);
  return status ? format_text("{} {}", status->st_dev, status->st_ino) : "";
}

std::string format_restore_command(const std::string& path, const std::string& worktree,
                                   const std::string& saved_version_path) {
  // Prefer the saved copy: the index may not contain this version, or may treat the old file as up to date.
  if (const auto status = saved_version_path.empty() ? std::nullopt : get_file_status(saved_version_path))
    return format_text("install -Dm{:o} {} {}", status->st_mode & 0777, quote_shell_word(saved_version_path),
                       quote_shell_word(path));
  const std::string_view name = get_relative_path(path, worktree);
  const bool is_pattern = name.find_first_of("*?[\\:") != std::string::npos;
  return format_text("git -C {} {}restore -- {}", quote_shell_word(worktree),
                     is_pattern ? "--literal-pathspecs " : "", quote_shell_word(name));
}

std::vector<RejectedUpdate> load_rejected_updates(const std::string& state_directory) {
  const std::string path = get_rejected_updates_path(state_directory);
  const Fd file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file && is_inaccessible_errno()) return {};
  const Strings records =
      decode_string_record(read_all(check_syscall(file.get(), "read", path), path, kMaxListSize))
          .value_or(Strings());
  if (records.empty() || records[0] != kRejectedUpdatesHeader)
    fail("{} is corrupt or was written by a newer cordon; remove it", path);
  std::vector<RejectedUpdate> updates;
  for (size_t index = 1; index < records.size(); ++index) {
    const Strings fields = decode_string_record(records[index]).value_or(Strings());
    if (fields.size() != kFieldCount) fail("{} is corrupt; remove it", path);
    updates.push_back({fields[0], fields[1], fields[2], fields[3],
                       decode_string_record(fields[4]).value_or(Strings()), fields[5], fields[6], fields[7],
                       static_cast<time_t>(parse_number(fields[8]).value_or(0)), !fields[9].empty(),
                       !fields[10].empty()});
  }
  return updates;
}

void save_rejected_updates(const std::string& state_directory, const std::vector<RejectedUpdate>& updates) {
  const std::string path = get_rejected_updates_path(state_directory);
  if (updates.empty()) {
    if (unlink(path.c_str()) != 0 && errno != ENOENT) fail_errno("remove", path);
    return;
  }
  Strings records{kRejectedUpdatesHeader};
  for (const RejectedUpdate& update : updates) {
    records.push_back(encode_string_record(
        {update.path, update.worktree, update.git_directory, update.common_directory,
         encode_string_record(update.old_versions), update.fingerprint, update.saved_version_path,
         update.git_directory_identity, std::to_string(update.time), update.is_omitted ? "omitted" : "",
         update.is_marked ? "marked" : ""}));
  }
  replace_file(path, encode_string_record(records), 0600);
}

}  // namespace cordon
