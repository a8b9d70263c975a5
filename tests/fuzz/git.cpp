// Fuzz targets for the files that a command can write in a git directory.
#include <algorithm>

#include "base/byte_reader.h"
#include "base/files.h"
#include "fuzz_target.h"
#include "git/format/config.h"
#include "git/format/config_keys.h"
#include "git/format/history_files.h"
#include "git/format/index.h"
#include "git/format/layout.h"
#include "git/format/object_store.h"
#include "git/provenance/service/ref_tips.h"
#include "git/sanitize/rebase_state.h"

namespace cordon::test {
namespace {

const std::string kExampleId(40, 'a');

void fuzz_git_files(std::string_view bytes) {
  require(parse_git_config(bytes).settings.size() >=
              parse_git_config(strip_worktree_setting(bytes)).settings.size() ||
          !parse_git_config(bytes).is_well_formed);
  parse_gitfile_target("/p", bytes);
  const auto marked = set_skip_worktree_flags(bytes, [](std::string_view, bool) { return true; });
  if (marked) require(parse_index_names(*marked) == parse_index_names(bytes));
  if (is_safe_index(bytes, 20) && marked) require(is_safe_index(*marked, 20));
  is_safe_index(bytes, 32);
  digest_index_entries(bytes);
  ObjectStore store("/nonexistent");
  store.add_pack_index(create_memory_file(bytes));
  require(!store.has_object(kExampleId) || bytes.contains(std::string(20, '\xaa')));
}

// A config that a command may write must not name a hooks directory, an included file or a program's path.
void fuzz_git_config_keys(std::string_view bytes) {
  const bool is_accepted = !validate_git_config("", bytes);
  for (const GitSetting& setting : parse_git_config(bytes).settings)
    require(find_path_references(setting).empty() || !is_accepted);
}

// A git directory that holds one ref file at a time.
class ScratchGitDirectory {
 public:
  ScratchGitDirectory() {
    if (mkdtemp(path_.data()) == nullptr) fail_errno("create", path_);
    create_directories(path_ + "/refs/heads", 0700);
    create_directories(path_ + "/logs/refs", 0700);
    dir_fd_ = Fd(check_syscall(open(path_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), "open", path_));
  }
  ~ScratchGitDirectory() { remove_tree(path_); }
  ScratchGitDirectory(const ScratchGitDirectory&) = delete;

  provenance::RefTips read_tips_with(const char* name, std::string_view content) const {
    require(write_all(Fd(openat(dir_fd_.get(), name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)).get(), content));
    provenance::RefTips tips = provenance::read_ref_tips(dir_fd_);
    check_syscall(unlinkat(dir_fd_.get(), name, 0), "remove", name);
    return tips;
  }

 private:
  std::string path_ = "/tmp/cordon-fuzz-XXXXXX";
  Fd dir_fd_;
};

// A commit that git can reach through a ref, and that the reader misses, would later count as the host's.
void fuzz_ref_tips(std::string_view bytes) {
  static const ScratchGitDirectory kDirectory;
  const provenance::RefTips loose = kDirectory.read_tips_with("refs/heads/main", bytes);
  // Each id becomes part of a provenance log line.
  for (const std::string& id : loose.ids) require(parse_ref_id(id) == id);
  // Git accepts upper case, and text after the id.
  if (const std::string id = to_ascii_lower(bytes.substr(0, kExampleId.size())); parse_ref_id(id) == id)
    require(std::ranges::contains(loose.ids, id));
  if (const auto target = parse_symbolic_ref(bytes); target && !target->starts_with("refs/"))
    require(!loose.is_complete);

  // No preceding text can hide an entry.
  const std::string packed_refs = std::string(bytes) + "\n" + kExampleId + " refs/heads/last\n";
  require(std::ranges::contains(kDirectory.read_tips_with("packed-refs", packed_refs).ids, kExampleId));
  const auto names = parse_packed_ref_names(packed_refs);
  require(!names || names->contains("refs/heads/last"));
  const std::string stash_log = std::string(bytes) + "\n" + std::string(40, '0') + " " + kExampleId + " A\n";
  require(std::ranges::contains(kDirectory.read_tips_with("logs/refs/stash", stash_log).ids, kExampleId));
}

// Follows parse_insn_line in git's sequencer.c.
bool is_exec_instruction(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  const std::string_view keyword = line.substr(0, line.find_first_of(" \t\r"));
  return keyword == "exec" || keyword == "x";
}

void fuzz_rebase_state(std::string_view bytes) {
  const std::string disabled = sanitize_rebase_state("git-rebase-todo", bytes, ExecLines::disabled);
  require(std::ranges::none_of(split(disabled, '\n'), is_exec_instruction));
  const std::string guarded = sanitize_rebase_state("git-rebase-todo", bytes, ExecLines::sandbox_only);
  for (const std::string_view line : split(guarded, '\n'))
    require(!is_exec_instruction(line) || line.starts_with(R"(exec test -n "$CORDON_SANDBOX" || exit 1;)"));
  for (const std::string_view name : kRebaseStateNames) {
    const std::string sanitized = sanitize_rebase_state(name, bytes, ExecLines::sandbox_only);
    require(sanitize_rebase_state(name, sanitized, ExecLines::sandbox_only) == sanitized);
  }
}

std::string make_git_index(char version) {
  return "DIRC\0\0\0"s + version + to_big_endian(1, 4) + std::string(60, '\1') + "\0\1"s +
         (version == 4 ? "\0a\0"s : "a\0"s) + std::string(20, '\0');
}

}  // namespace

std::vector<FuzzTarget> get_git_targets() {
  return {
      {"git",
       fuzz_git_files,
       {"[core]\n\tworktree = \"a\\n\" ; b\n[remote \"o\"]\nurl = x\\\ny\n", "gitdir: ../.git/modules/a\n",
        make_git_index(2), make_git_index(4)}},
      {"git-config-keys",
       fuzz_git_config_keys,
       {"[user]\nname = a\n[remote \"o\"]\nurl = ssh://a/b\n",
        "[core]\nhooksPath = a\npager = ./b\n[include]\npath = c\n"}},
      {"ref-tips",
       fuzz_ref_tips,
       {std::string(40, 'B') + "\n", "ref: refs/heads/a\n", "ref: ../a",
        "# pack-refs\n" + std::string(40, '1') + " refs/tags/a\n^" + std::string(40, '2') + "\n"}},
      {"rebase-state",
       fuzz_rebase_state,
       {"pick abc a\n\tx make\r\nexec\ttrue\n", "[options]\nstrategy = a/b\n",
        "'--reject' '--build-fake-ancestor=a'"}},
  };
}

}  // namespace cordon::test
