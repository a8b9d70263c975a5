// Prevents a rename from moving files out of or into the scope of a rule. Seatbelt checks a rename as the
// removal of one path and the creation of another, and ignores a directory's contents. The ancestors of a
// rule's matches are therefore pinned: they can be neither removed nor created. For `**/NAME` that would pin
// every directory, so such a rule is applied in every writable root instead.
#pragma once

#include <vector>

#include "policy/fs/file_rules.h"
#include "sandbox/macos/seatbelt/filter.h"

namespace cordon::seatbelt {

class PinnedAncestors {
 public:
  explicit PinnedAncestors(const FileRules& rules);

  const std::vector<const WritableRoot*>& writable_roots() const { return writable_roots_; }
  bool overlaps_writable_root(const PathPattern& pattern) const;

  // Returns the copies of `pattern`, rebased on other writable roots, that must be enforced with it.
  std::vector<PathPattern> get_pattern_copies(const PathPattern& pattern) const;

  // Matches the paths that must be pinned for `pattern` to keep matching the same files.
  Filter match_ancestors(const PathPattern& pattern) const;
  Filter match_ancestors(const PathRule& rule) const;
  Filter match_path_and_ancestors(std::string_view path) const;

 private:
  bool applies_to_all_roots(const PathPattern& pattern) const;

  std::vector<const WritableRoot*> writable_roots_;
};

}  // namespace cordon::seatbelt
