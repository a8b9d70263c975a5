// Append-only log, stored in cordon's state directory, of which of a repository's commits came from outside
// the sandbox and which versions its protected files have had on disk.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/fd.h"
#include "base/text.h"

namespace cordon::provenance {

// An object id with its line number in the log, which orders the entries.
struct LogEntry {
  std::string id;
  size_t sequence_number;
};

struct Provenance {
  std::vector<LogEntry> outside_tips;  // Sequence number 0 marks tips that predate every sandbox's changes.
  // Every commit made inside a sandbox, with its sequence number.
  std::unordered_map<std::string, size_t> inside_commits;
  Strings known_ids;  // The ids of both kinds, oldest first.
};

// Holds an exclusive lock on the repository's log for its lifetime, which blocks other provenance services.
class ProvenanceLog {
 public:
  ProvenanceLog(const std::string& state_directory, const Fd& common_directory);

  enum class State {
    absent,
    closed,  // Every ref that a sandbox wrote is logged, so any new ref was written by the host.
    open,
    overflowed,  // Too many commits came from a sandbox to log them, so the log can never be closed.
  };
  State state() const { return state_; }
  const Provenance& provenance() const { return provenance_; }

  // Returns the elements of `ids` that are not yet in the log, without duplicates.
  Strings filter_unknown_ids(Strings ids) const;

  // Returns a lock fd. The log cannot be closed while that fd is open.
  Fd open(const Strings& outside_tips);
  void add_inside_commits(const Strings& commits);
  bool has_ref_writers() const;
  void close();
  void mark_overflowed();
  void remove();

  enum class Fact {
    on_disk,
    added,  // Git wrote this version where no file existed.
  };
  void record_fact(Fact fact, const std::string& version, const std::string& path);
  bool has_fact(Fact fact, const std::string& version, const std::string& path) const;

 private:
  Fd open_lock_file() const;
  void parse_line(std::string_view line);
  void append(const Strings& lines);

  std::string path_;
  off_t lock_offset_;
  Fd lock_;
  State state_ = State::absent;
  size_t sequence_number_ = 0;
  Provenance provenance_;
  std::unordered_set<std::string> facts_;
};

}  // namespace cordon::provenance
