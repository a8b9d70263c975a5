#include "git/provenance/service/commit_walker.h"

#include <algorithm>
#include <deque>
#include <queue>

#include "git/provenance/service/sandboxed_worker.h"

namespace cordon::provenance {
namespace {

constexpr size_t kMaxNewCommits = 200'000;
constexpr size_t kMaxOldCommits = 50'000;
constexpr size_t kMaxRecentTips = 50;

// Walks the commit graph from the new tips and from recent known commits, newest first, until only old
// commits are queued. A forged date can make an old commit count as new, but never a new commit count as old.
class CommitWalker {
 public:
  CommitWalker(const ObjectDatabase& objects, const Strings& known_ids)
      : objects_(objects), known_ids_(known_ids.begin(), known_ids.end()) {
    for (size_t index = known_ids.size() - std::min(known_ids.size(), kMaxRecentTips);
         index < known_ids.size(); ++index)
      enqueue(known_ids[index], true);
  }

  std::optional<Strings> walk_from(const Strings& tips) {
    for (const std::string& tip : tips) enqueue(tip, false);
    Strings new_ids;
    for (size_t old_count = 0; queued_new_count_ > 0;) {
      const std::string id = queue_.top().second;
      queue_.pop();
      Node& node = nodes_.at(id);
      node.is_visited = true;
      if (node.is_old && ++old_count > kMaxOldCommits) continue;
      if (!node.is_old) {
        if (!node.commit) throw WorkerError(node.commit.error().operation, node.commit.error().cause);
        if (new_ids.size() == kMaxNewCommits) return std::nullopt;
        --queued_new_count_;
        new_ids.push_back(id);
      }
      if (!node.commit) continue;
      for (const std::string& parent : node.commit->parents) enqueue(parent, node.is_old);
    }
    return new_ids;
  }

 private:
  struct Node {
    std::expected<ObjectDatabase::Commit, WorkerFailure> commit;
    bool is_old = true;
    bool is_visited = false;
  };

  void enqueue(const std::string& id, bool is_old) {
    const auto [position, is_inserted] = nodes_.try_emplace(id);
    Node& node = position->second;
    if (is_inserted) {
      node = {objects_.read_commit(id), is_old || known_ids_.contains(id)};
      queued_new_count_ += node.is_old ? 0 : 1;
      // For equal timestamps, an old commit is dequeued first, because the other commit may be its ancestor.
      queue_.push({{node.commit ? node.commit->time : INT64_MIN, node.is_old}, id});
    } else if (is_old && !node.is_old && !node.is_visited) {
      node.is_old = true;
      --queued_new_count_;
    }
  }

  const ObjectDatabase& objects_;
  std::unordered_set<std::string> known_ids_;
  std::unordered_map<std::string, Node> nodes_;
  std::priority_queue<std::pair<std::pair<int64_t, bool>, std::string>> queue_;
  size_t queued_new_count_ = 0;
};

// Returns whether a parent of `commit` may already have `version` at `path`. The host may commit on top of a
// sandboxed command's commit, and thereby inherit that command's version.
bool is_inherited(const ObjectDatabase& objects, const ObjectDatabase::Commit& commit,
                  const std::string& path, const std::string& version) {
  return std::ranges::any_of(commit.parents, [&](const std::string& id) {
    const auto parent = objects.read_commit(id);
    return !parent || objects.read_version(*parent, path).value_or(version) == version;
  });
}

}  // namespace

std::optional<Strings> find_new_commits(const ObjectDatabase& objects, const Strings& tips,
                                        const Provenance& provenance) {
  // Fast path: usually each tip is a single commit on top of a known commit.
  const auto is_known = [&](const std::string& id) {
    return std::find(provenance.known_ids.rbegin(), provenance.known_ids.rend(), id) !=
           provenance.known_ids.rend();
  };
  const auto has_only_known_parents = [&](const std::string& tip) {
    const auto commit = objects.read_commit(tip);
    return commit && std::ranges::all_of(commit->parents, is_known);
  };
  if (tips.size() <= kMaxRecentTips && std::ranges::all_of(tips, has_only_known_parents)) return tips;
  return CommitWalker(objects, provenance.known_ids).walk_from(tips);
}

bool is_committed_outside(const ObjectDatabase& objects, const Provenance& provenance,
                          const std::string& path, const Strings& versions) {
  // Search breadth-first, because git usually checks out commits at or near a tip.
  std::deque<LogEntry> queue(provenance.outside_tips.rbegin(), provenance.outside_tips.rend());
  std::unordered_map<std::string, size_t> earliest_sequence_numbers;
  for (size_t remaining_steps = provenance.outside_tips.size() + kMaxOldCommits;
       remaining_steps > 0 && !queue.empty(); --remaining_steps) {
    const auto [id, sequence_number] = std::move(queue.front());
    queue.pop_front();
    const auto inside_entry = provenance.inside_commits.find(id);
    if (inside_entry != provenance.inside_commits.end() && inside_entry->second < sequence_number) continue;
    const auto [seen_entry, is_inserted] = earliest_sequence_numbers.try_emplace(id, sequence_number);
    if (!is_inserted && seen_entry->second <= sequence_number) continue;
    seen_entry->second = sequence_number;

    const auto commit = objects.read_commit(id);
    if (!commit) continue;
    const auto version = objects.read_version(*commit, path);
    if (version && std::ranges::contains(versions, *version) &&
        (sequence_number == 0 || !is_inherited(objects, *commit, path, *version))) {
      return true;
    }
    for (const std::string& parent : commit->parents) queue.push_back({parent, sequence_number});
  }
  return false;
}

}  // namespace cordon::provenance
