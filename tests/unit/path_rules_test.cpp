#include "policy/fs/path_rules.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

namespace cordon {
namespace {

// Some of the component names sort immediately before and after '/'.
std::string make_random_path(std::mt19937& random) {
  constexpr std::array kNames{"a", "a.", "a0", "b"};
  std::string path = "/";
  for (size_t remaining = random() % 4; remaining > 0; --remaining)
    path = join_path(path, kNames.at(random() % kNames.size()));
  return path;
}

TEST(PathRules, LookupsAgreeWithALinearScan) {
  constexpr std::array kGlobs{"", "", "**/b", "*/a0", "a*"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int iteration = 0; iteration < 5000; ++iteration) {
    PathRules rules;
    for (size_t remaining = random() % 6; remaining > 0; --remaining) {
      rules.add({.pattern = PathPattern(make_random_path(random), kGlobs.at(random() % kGlobs.size())),
                 .symlinks = random() % 3 == 0 ? Strings{make_random_path(random)} : Strings()});
    }
    const std::string path = make_random_path(random);
    const auto is_relevant = [&](const PathRule& rule) {
      return rule.pattern.matches_subtree(path) || rule.pattern.traverses_path(path) ||
             std::ranges::contains(rule.symlinks, path);
    };
    const auto can_match_below = [&](const PathRule& rule) { return rule.pattern.can_match_below(path); };
    const auto has_link_below = [&](const PathRule& rule) {
      return !rule.symlinks.empty() && is_below(rule.symlinks[0], path);
    };
    const auto first_relevant = std::ranges::find_if(rules.all(), is_relevant);
    ASSERT_EQ(rules.find_first_related(path, is_relevant),
              first_relevant == rules.all().end() ? nullptr : &*first_relevant)
        << iteration;
    ASSERT_EQ(rules.can_match_below(path), std::ranges::any_of(rules.all(), can_match_below)) << iteration;
    ASSERT_EQ(rules.has_symlink_below(path), std::ranges::any_of(rules.all(), has_link_below)) << iteration;
  }
}

}  // namespace
}  // namespace cordon
