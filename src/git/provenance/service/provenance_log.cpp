#include "git/provenance/service/provenance_log.h"

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"

namespace cordon::provenance {
namespace {

constexpr std::string_view kLogHeader = "cordon history 1\n";
constexpr size_t kMaxLogSize = 256 << 20;

// Each repository has a range of this many bytes in the shared lock file. The first byte protects its log,
// and each sandbox that may be changing its refs locks one of the other bytes.
constexpr off_t kLockRangeSize = 1 << 20;

uint64_t compute_stable_hash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char byte : text) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return hash;
}

// The identity must survive a move of the repository, or moving it would discard its log. Device numbers
// change between boots, as may the inode numbers of a filesystem without birth times.
std::string compute_repository_identity(const Fd& directory) {
  struct statx status{};
  check_syscall(statx(directory.get(), "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status),
                "stat a git directory");
  if ((status.stx_mask & STATX_BTIME) != 0)
    return format_text("{}-{}.{}", status.stx_ino, status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
  const auto path = read_symlink(get_proc_fd_path(directory));
  if (!path) fail_errno("resolve the path of a git directory");
  return format_text("path-{:x}", compute_stable_hash(*path));
}

struct flock make_write_lock(off_t start, off_t count) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = start, .l_len = count};
}

Strings add_prefix(const char* prefix, Strings ids) {
  for (std::string& id : ids) id.insert(0, prefix);
  return ids;
}

std::string format_fact_line(ProvenanceLog::Fact fact, const std::string& version, const std::string& path) {
  std::string line = (fact == ProvenanceLog::Fact::on_disk ? "disk " : "added ") + version + " ";
  for (const char byte : path) line += byte == '\n' ? "\\n" : byte == '\\' ? "\\\\" : std::string(1, byte);
  return line + " .";  // The terminator keeps a truncated line from matching another path.
}

}  // namespace

ProvenanceLog::ProvenanceLog(const std::string& state_directory, const Fd& common_directory)
    : path_(state_directory + "/repositories/" + compute_repository_identity(common_directory)),
      lock_offset_(static_cast<off_t>(compute_stable_hash(get_basename(path_)) >> 24) * kLockRangeSize) {
  create_directories(std::string(get_parent_directory(path_)), 0700);
  lock_ = open_lock_file();
  struct flock log_range = make_write_lock(lock_offset_, 1);
  check_syscall(fcntl(lock_.get(), F_OFD_SETLKW, &log_range), "lock", path_);

  const Fd file(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno == ENOENT) return;
  const std::string text = read_all(check_syscall(file.get(), "read", path_), path_, kMaxLogSize);
  if (!text.starts_with(kLogHeader))
    fail("{}: unsupported provenance log format; upgrade cordon, or remove the file", path_);
  for (const std::string_view line : split(text, '\n')) parse_line(line);
}

Fd ProvenanceLog::open_lock_file() const {
  const std::string path = join_path(get_parent_directory(path_), "lock");
  // Write-only mode, so that a sandboxed command cannot open the file and hold a lock.
  return Fd(check_syscall(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0200), "create", path));
}

void ProvenanceLog::parse_line(std::string_view line) {
  if (state_ != State::absent) ++sequence_number_;
  const std::string_view keyword = line.substr(0, line.find(' '));
  if (keyword == "outside" || keyword == "inside") {
    const std::string& id = provenance_.known_ids.emplace_back(trim(line.substr(keyword.size())));
    if (keyword == "outside") provenance_.outside_tips.push_back({id, sequence_number_});
    if (keyword == "inside") provenance_.inside_commits.emplace(id, sequence_number_);
  } else if (keyword == "open" || keyword == "closed" || keyword == "lost") {
    state_ = keyword == "open" ? State::open : keyword == "closed" ? State::closed : State::overflowed;
  } else {
    facts_.emplace(line);
  }
}

void ProvenanceLog::append(const Strings& lines) {
  if (lines.empty()) return;
  // The leading newline terminates any line that a crash truncated.
  const std::string text = "\n" + join(lines, "\n");
  if (state_ == State::absent) {
    replace_file(path_, std::string(kLogHeader) + text, 0600);
  } else {
    const Fd file(check_syscall(::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), "write", path_));
    if (!write_all(file.get(), text)) fail_errno("write", path_);
  }
  for (const std::string& line : lines) parse_line(line);
}

Strings ProvenanceLog::filter_unknown_ids(Strings ids) const {
  std::unordered_set<std::string> seen(provenance_.known_ids.begin(), provenance_.known_ids.end());
  std::erase_if(ids, [&](const std::string& id) { return !seen.insert(id).second; });
  return ids;
}

Fd ProvenanceLog::open(const Strings& outside_tips) {
  Fd lock_file = open_lock_file();
  for (off_t byte_offset = 1;; ++byte_offset) {
    struct flock writer_range = make_write_lock(lock_offset_ + byte_offset, 1);
    if (fcntl(lock_file.get(), F_OFD_SETLK, &writer_range) == 0) break;
    if (errno != EAGAIN || byte_offset + 1 == kLockRangeSize) fail_errno("lock", path_);
  }
  if (state_ != State::absent && state_ != State::closed) return lock_file;
  Strings lines = add_prefix("outside ", filter_unknown_ids(outside_tips));
  lines.emplace_back("open");
  append(lines);
  return lock_file;
}

void ProvenanceLog::add_inside_commits(const Strings& commits) {
  append(add_prefix("inside ", commits));
}

bool ProvenanceLog::has_ref_writers() const {
  struct flock writer_ranges = make_write_lock(lock_offset_ + 1, kLockRangeSize - 1);
  check_syscall(fcntl(lock_.get(), F_OFD_GETLK, &writer_ranges), "lock", path_);
  return writer_ranges.l_type != F_UNLCK;
}

void ProvenanceLog::close() {
  append({"closed"});
}

void ProvenanceLog::mark_overflowed() {
  append({"lost"});
}

void ProvenanceLog::remove() {
  unlink(path_.c_str());
}

void ProvenanceLog::record_fact(Fact fact, const std::string& version, const std::string& path) {
  if (state_ != State::absent && !has_fact(fact, version, path))
    append({format_fact_line(fact, version, path)});
}

bool ProvenanceLog::has_fact(Fact fact, const std::string& version, const std::string& path) const {
  return facts_.contains(format_fact_line(fact, version, path));
}

}  // namespace cordon::provenance
