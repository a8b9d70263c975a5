// The supervisor's side of the journal: an entry for each command of one sandbox, with the segment that the
// broker writes for it. No method throws: a command must not fail for its log, so errors become notices.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "journal/records.h"
#include "policy/policy.h"
#include "protocol/sandbox.h"
#include "report/command_result.h"

namespace cordon {

inline constexpr std::string_view kBackgroundNoticePrefix =
    "from a background process of an earlier command: ";

// This class records nothing, as on macOS and where the journal is off.
class CommandLog {
 public:
  using EntryId = journal::EntryId;
  static constexpr EntryId kNoEntry = 0;

  static bool is_supported();  // On this platform.
  // Call before the sandbox's first command starts. `policy` must outlive the result.
  static std::unique_ptr<CommandLog> create(const Policy& policy);
  // Finishes the closed segments that remain. A later command recovers the others.
  virtual ~CommandLog() = default;

  virtual EntryId begin_entry(journal::CommandStarted&& /*start*/) { return kNoEntry; }
  // `entry` is `kNoEntry` for a process that has outlived its command.
  virtual void add_host(EntryId /*entry*/, const Target& /*target*/) {}
  virtual void add_denial(EntryId /*entry*/, const Denial& /*denial*/) {}
  virtual void add_segment(EntryId /*entry*/, message::SegmentOpened& /*segment*/) {}

  // Call when the broker will write no more to the segment `name`, or to any if `name` is empty.
  virtual void mark_closed(const std::string& /*name*/) {}
  // Call after `Sandbox::flush`, which may have closed the segments of background processes.
  virtual void finish_background_segments() {}
  // Returns the notices for the command's report.
  virtual Strings finish_entry(EntryId /*entry*/, int /*exit_status*/) { return {}; }

  // Returns the time until the sandbox should be flushed, because background processes have stopped changing
  // files: 0 if that is due, and -1 if there are none.
  virtual int get_background_timeout_ms() const { return -1; }

  // Calls `change`, which replaces or removes the protected files at `paths` on the host, as an entry of its
  // own. Returns the notices.
  virtual Strings record_host_change(journal::CommandStarted&& /*start*/, const Strings& /*paths*/,
                                     const std::function<void()>& change) {
    change();
    return {};
  }

  // While a command runs, call `watch_disk` after each wait of at most `limit_poll_timeout`.
  virtual int limit_poll_timeout(int timeout_ms) const { return timeout_ms; }
  virtual void watch_disk() {}
};

// Installs the updates that the user has approved, so that undo can revert them. Sends notices to `sink`.
void install_approved_updates(const Settings& settings, CommandResult& result, EventSink& sink);

// Returns `arguments` as one would type them, or the line itself for a shell's -c.
std::string format_command_line(const Strings& arguments);

}  // namespace cordon
