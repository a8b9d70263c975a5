// Implements `CommandLog` on the project's journal, and starts evictions.
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <list>
#include <map>
#include <ranges>
#include <set>

#include "base/files.h"
#include "base/installation.h"
#include "base/paths.h"
#include "base/quantity.h"
#include "base/spawn.h"
#include "ipc/message_file.h"
#include "journal/eviction.h"
#include "journal/file_states.h"
#include "journal/layout.h"
#include "journal/lost_content.h"
#include "journal/segment_closing.h"
#include "journal/segment_writer.h"
#include "protocol/journal_request.h"
#include "protocol/settings_encoding.h"
#include "supervisor/command_log.h"

namespace cordon {
namespace {

using namespace journal;

constexpr std::chrono::milliseconds kDiskCheckInterval{500};
constexpr std::chrono::milliseconds kMinBackgroundIdleTime{1000};
constexpr size_t kMaxLoggedCommandSize = 64 << 10;
constexpr size_t kMaxLoggedEvents = 1000;  // Of each kind, for one entry.

constexpr uint64_t kEntryFileSize = 4096;

// RLIMIT_FSIZE is meant for commands, which inherit it. The soft limit does not bind the journal, and a write
// past the hard limit fails instead of killing the supervisor.
class ScopedFileSizeExemption {
 public:
  ScopedFileSizeExemption() {
    getrlimit(RLIMIT_FSIZE, &limit_);
    if (limit_.rlim_cur == RLIM_INFINITY) return;
    const rlimit raised_limit{limit_.rlim_max, limit_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &raised_limit);
    handler_ = signal(SIGXFSZ, SIG_IGN);
  }
  ~ScopedFileSizeExemption() {
    if (limit_.rlim_cur == RLIM_INFINITY) return;
    signal(SIGXFSZ, handler_);
    setrlimit(RLIMIT_FSIZE, &limit_);
  }
  ScopedFileSizeExemption(const ScopedFileSizeExemption&) = delete;
  ScopedFileSizeExemption& operator=(const ScopedFileSizeExemption&) = delete;

 private:
  rlimit limit_{RLIM_INFINITY, RLIM_INFINITY};
  sighandler_t handler_ = SIG_DFL;
};

message::SegmentOpened save_protected_files(const Policy& policy, const Strings& paths) {
  SegmentWriter writer(policy, Fd(), false);
  PathInspector inspector;
  std::set<std::string> touched_paths;
  BlobId last_blob = 0;
  for (const std::string& file_path : paths) {
    // The directory goes with its last file.
    for (const std::string& path : {std::string(get_parent_directory(file_path)), file_path}) {
      if (!touched_paths.insert(path).second) continue;
      const Fd file = inspector.open_file(path);
      const BlobId blob = file ? ++last_blob : 0;
      writer.queue_operation(
          PathTouched{path, inspector.read_state(path), blob, get_time_ns(), Category::file, true});
      if (file) writer.save_copy(file, blob, Category::file);
    }
  }
  writer.flush_operations();
  return {kUnknownCommand, writer.name(), AttachedFd::adopt(writer.locked_log().duplicate())};
}

class JournaledCommandLog final : public CommandLog {
 public:
  explicit JournaledCommandLog(const Policy& policy) : policy_(policy), config_(policy.settings) {
    catch_error([&] { open_journal(); });
  }

  ~JournaledCommandLog() override {
    for (const Segment& segment : segments_) {
      if (segment.is_closed) catch_error([&] { finish_segment(segment); });
    }
    if (added_bytes_ > 0) catch_error([&] { update_store(); });
  }

  EntryId begin_entry(CommandStarted&& start) override {
    EntryId id = kNoEntry;
    start.time_ns = get_time_ns();
    background_idle_time_ = kMinBackgroundIdleTime;
    background_events_ = {};
    start.command.resize(std::min(start.command.size(), kMaxLoggedCommandSize));
    catch_error([&] {
      // The user may have removed the journal since the last command.
      if (std::exchange(has_begun_entry_, true) || !journal_) open_journal();
      free_disk_space();
      auto [new_id, file] = journal_.value().create_entry(start);
      id = new_id;
      entries_[id] = {std::move(start), std::move(file)};
      added_bytes_ += kEntryFileSize + recover_segments(journal_.value());
      update_store();
    });
    return id;
  }

  void add_host(EntryId id, const Target& target) override {
    add_event(id, &OpenEntry::hosts, target.to_string(), HostReached{target.to_string()});
  }

  void add_denial(EntryId id, const Denial& denial) override {
    if (denial.decision.is_routine) return;
    const std::string access(get_access_name(denial.access));
    add_event(id, &OpenEntry::denials, access + denial.target,
              AccessDenied{access, denial.target, std::string(get_rule_name(denial.decision.rule_id))});
  }

  void add_segment(EntryId id, message::SegmentOpened& opened) override {
    const auto found = entries_.find(id);
    const bool is_foreground = found != entries_.end() && !std::exchange(found->second.has_segment, true);
    Segment segment{opened.name, opened.log.take(), id};
    // After an error the segment is unlocked when the broker closes it, and a later command recovers it.
    catch_error([&] {
      if (!is_foreground) {
        auto [new_id, file] = create_background_entry();
        segment.entry = new_id;
        segment.background_entry_file = std::move(file);
      }
      assign_segment(get_journal(), segment.name, segment.entry);
      segments_.push_back(std::move(segment));
    });
  }

  void mark_closed(const std::string& name) override {
    for (Segment& segment : segments_) segment.is_closed |= name.empty() || segment.name == name;
  }

  void finish_background_segments() override {
    flush_time_ns_ = get_time_ns();
    std::erase_if(segments_, [&](Segment& segment) {
      const bool is_due = segment.is_closed && !entries_.contains(segment.entry);
      if (is_due) catch_error([&] { report_background_segment(segment); });
      return is_due;
    });
    if (added_bytes_ > 0) catch_error([&] { update_store(); });
  }

  Strings finish_entry(EntryId id, int exit_status) override {
    const auto entry = entries_.find(id);
    if (entry == entries_.end()) return std::exchange(notices_, {});
    std::erase_if(segments_, [&](Segment& segment) {
      if (segment.entry != id || !segment.is_closed) return false;
      catch_error([&] { report_segment(id, entry->second.start, finish_segment(segment)); });
      return true;
    });
    catch_error([&] { append_record(entry->second.file, CommandFinished{get_time_ns(), exit_status}); });
    if (entries_.extract(entry).mapped().has_segment) {
      catch_error([&] {
        update_store();
        free_disk_space();
      });
    }

    return std::exchange(notices_, {});
  }

  int get_background_timeout_ms() const override {
    int64_t timeout_ms = -1;
    for (const Segment& segment : segments_) {
      if (!segment.background_entry_file || segment.is_closed) continue;
      const int64_t idle_ms =
          std::max<int64_t>(get_time_ns() - std::max(read_last_activity(segment.log), flush_time_ns_), 0) /
          1'000'000;
      timeout_ms = std::max<int64_t>({timeout_ms, background_idle_time_.count() - idle_ms, 0});
    }
    return static_cast<int>(timeout_ms);
  }

  Strings record_host_change(CommandStarted&& start, const Strings& paths,
                             const std::function<void()>& change) override {
    const EntryId id = begin_entry(std::move(start));
    catch_error([&] {
      message::SegmentOpened opened = save_protected_files(policy_, paths);
      add_segment(id, opened);
    });
    change();
    mark_closed("");
    return finish_entry(id, 0);
  }

  int limit_poll_timeout(int timeout_ms) const override {
    return static_cast<int>(std::min<unsigned>(timeout_ms, kDiskCheckInterval.count()));
  }

  void watch_disk() override {
    if (std::chrono::steady_clock::now() - disk_check_time_ >= kDiskCheckInterval)
      catch_error([&] { free_disk_space(); });
  }

 private:
  struct OpenEntry {
    CommandStarted start;
    Fd file;
    bool has_segment = false;
    std::set<std::string> hosts;
    std::set<std::string> denials;
  };
  struct Segment {
    std::string name;
    Fd log;
    EntryId entry;
    Fd background_entry_file;
    bool is_closed = false;
  };

  // Without a journal, the broker reports a command that loses data, and others need no notice.
  template <typename Step>
  void catch_error(const Step& step) {
    try {
      const ScopedFileSizeExemption exemption;
      step();
    } catch (const std::exception& error) {
      std::string notice = format_text("the journal is incomplete: {}", error.what());
      if (journal_ && !std::ranges::contains(notices_, notice)) notices_.push_back(std::move(notice));
    }
  }

  void open_journal() {
    journal_.reset();
    journal_ = ProjectJournal::create(policy_.settings.directories);
    store_ =
        open_no_symlinks(AT_FDCWD, get_store_directory(policy_.settings.directories), O_PATH | O_DIRECTORY);
  }

  const ProjectJournal& get_journal() const {
    if (!journal_) fail("the journal cannot be opened");
    return *journal_;
  }

  ProjectJournal::NewEntry create_background_entry() const {
    return get_journal().create_entry({.time_ns = get_time_ns(), .is_background = true});
  }

  void add_event(EntryId id, std::set<std::string> OpenEntry::* seen, std::string key,
                 const EntryRecord& record) {
    const auto found = entries_.find(id);
    OpenEntry& entry = found != entries_.end() ? found->second : background_events_;
    if ((entry.*seen).size() >= kMaxLoggedEvents || !(entry.*seen).insert(std::move(key)).second) return;
    catch_error([&] {
      if (!entry.file) {
        entry.file = create_background_entry().file;
        append_record(entry.file, CommandFinished{get_time_ns(), 0});
      }
      append_record(entry.file, record);
    });
  }

  ClosedSegment finish_segment(const Segment& segment) {
    ClosedSegment closed = close_segment(get_journal(), segment.entry, segment.log,
                                         static_cast<bool>(segment.background_entry_file));
    added_bytes_ += closed.stored_bytes;
    if (segment.background_entry_file)
      append_record(segment.background_entry_file, CommandFinished{get_time_ns(), 0});
    return closed;
  }

  void report_segment(EntryId id, const CommandStarted& start, const ClosedSegment& segment) {
    if (segment.unsaved_count > 0) {
      notices_.push_back(format_text(
          "undo cannot restore {}{}, which could not be saved: {}",
          get_display_path(segment.unsaved_path, start.working_directory),
          segment.unsaved_count > 1 ? " and " + format_count(segment.unsaved_count - 1, "other file") : "",
          segment.save_error));
    }
    if (start.undo) return;
    if (auto line = describe_lost_content(get_journal(), id, segment.changes, start.working_directory))
      notices_.push_back(std::move(*line));
  }

  void report_background_segment(const Segment& segment) {
    const size_t first_index = notices_.size();
    report_segment(segment.entry, {.working_directory = policy_.settings.directories.working},
                   finish_segment(segment));
    for (std::string& notice : notices_ | std::views::drop(first_index))
      notice.insert(0, kBackgroundNoticePrefix);
    // Each segment saves a file anew, so a process that keeps writing gets ever fewer of them.
    background_idle_time_ =
        std::min<std::chrono::milliseconds>(2 * background_idle_time_, std::chrono::hours(1));
  }

  // Adds to the store's size, and starts an eviction in a detached process if one is due.
  void update_store() {
    bool is_due = false;
    update_usage(store_, [&](StoreUsage& usage) {
      usage.bytes += std::exchange(added_bytes_, 0);
      if (usage.eviction_time_ns == 0) usage.eviction_time_ns = get_time_ns();
      is_due = is_eviction_due(config_, read_disk_space(store_), usage);
      if (is_due) usage.eviction_time_ns = get_time_ns();
    });
    if (!is_due) return;
    const Fd request =
        encode_to_file(JournalRequest{encode_settings(policy_.settings), JournalAction::evict});
    // The process forks and its parent exits at once, so the caller is left with no child.
    const pid_t pid = spawn_detached({get_helper_path(kJournalHelper), std::to_string(kFirstPassedFd)}, {},
                                     {request.get()});
    TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0));
  }

  void free_disk_space() {
    disk_check_time_ = std::chrono::steady_clock::now();
    const DiskSpace disk = read_disk_space(store_);
    if (!disk.is_nearly_full() ||
        (segments_.empty() && read_usage(store_).bytes <= 2 * disk.get_minimum_store_size()))
      return;
    if (const uint64_t lost_bytes = evict_from_store(store_, config_); lost_bytes > 0) {
      notices_.push_back(format_text(
          "the disk is nearly full, so the journal dropped {} of recent files, which undo cannot restore",
          format_size(lost_bytes)));
    }
  }

  const Policy& policy_;
  SandboxConfig config_;
  std::optional<ProjectJournal> journal_;
  Fd store_;
  bool has_begun_entry_ = false;
  std::map<EntryId, OpenEntry> entries_;
  OpenEntry
      background_events_;  // The hosts and denials of background processes since the last command began.
  std::list<Segment> segments_;
  uint64_t added_bytes_ = 0;
  int64_t flush_time_ns_ = 0;
  std::chrono::steady_clock::time_point disk_check_time_;
  std::chrono::milliseconds background_idle_time_ = kMinBackgroundIdleTime;
  Strings notices_;
};

}  // namespace

bool CommandLog::is_supported() {
  return true;
}

std::unique_ptr<CommandLog> CommandLog::create(const Policy& policy) {
  if (!journal::is_enabled(policy)) return std::make_unique<CommandLog>();
  return std::make_unique<JournaledCommandLog>(policy);
}

}  // namespace cordon
