#include "policy/fs/path_pattern.h"

#include <fnmatch.h>

#include <span>

#include "base/error.h"
#include "unit/example_policy.h"

namespace cordon {
namespace {

bool glob_matches(std::string_view glob, const std::string& path) {
  return PathPattern("/top", glob).matches_subtree("/top/" + path);
}

TEST(PathPattern, ALiteralMatchesItselfAndItsSubtree) {
  const PathPattern pattern("/top/[a]*");
  EXPECT_TRUE(pattern.matches_subtree("/top/[a]*"));
  EXPECT_TRUE(pattern.matches_subtree("/top/[a]*/file"));
  for (const char* other : {"/top", "/top/a", "/top/[a]*b"})
    EXPECT_FALSE(pattern.matches_subtree(other)) << other;
  EXPECT_TRUE(PathPattern("/").matches_subtree("/any"));
  EXPECT_TRUE(PathPattern("/", "*/a").matches_subtree("/any/a"));
}

TEST(PathPattern, StarMatchesOneComponentAndGlobstarMatchesAnyNumber) {
  EXPECT_TRUE(glob_matches("*.pem", "a.pem"));
  EXPECT_FALSE(glob_matches("*.pem", "a/b.pem"));
  for (const char* path : {"a.pem", "a/b/c.pem", "a.pem/inner"})
    EXPECT_TRUE(glob_matches("**/*.pem", path)) << path;
  EXPECT_FALSE(glob_matches("**/*.pem", "a.pem.txt"));
  EXPECT_FALSE(PathPattern("/top", "**/*.pem").matches_subtree("/top-2/a.pem"));
}

TEST(PathPattern, AWildcardMatchesDotsAndArbitraryBytes) {
  for (const char* path : {".pem", ".hidden/.a.pem", "a\nb.pem", "\xff.pem", "a\\.pem"}) {
    EXPECT_TRUE(glob_matches("**/*.pem", path)) << path;
  }
}

TEST(PathPattern, BracesAndBracketsExpandAndAlsoMatchLiterally) {
  for (const char* path : {"a.pem", "a.key", "a.p12"})
    EXPECT_TRUE(glob_matches("*.{pem,{key,p12}}", path)) << path;
  EXPECT_FALSE(glob_matches("*.{pem,key}", "a.txt"));
  EXPECT_TRUE(glob_matches("a{,.bak}", "a"));
  for (const char* path : {"i/page", "[id]/page"}) EXPECT_TRUE(glob_matches("[id]/page", path)) << path;
  for (const char* name : {"{{name}}", "{open", "close}", "}{", "[open"})
    EXPECT_TRUE(glob_matches(name, name)) << name;
  EXPECT_FALSE(glob_matches("a\\*", "ab"));
}

std::string repeat_pattern(std::string_view fragment, int count) {
  std::string text;
  while (count-- > 0) text += fragment;
  return text;
}

TEST(PathPattern, AGlobPastTheLimitsIsRejectedWithItsOrigin) {
  EXPECT_TRUE(glob_matches(repeat_pattern("*/", 63), repeat_pattern("a/", 62) + "a"));
  EXPECT_FALSE(glob_matches(repeat_pattern("*/", 63), repeat_pattern("a/", 61) + "a"));
  for (const std::string& glob :
       {repeat_pattern("*/", 64), "*" + repeat_pattern("{a,b}", 40), "*" + repeat_pattern("{a}", 100'000)}) {
    EXPECT_THAT([&] { make_path_rule(example::make_entry(Key::deny_write, glob)); },
                testing::ThrowsMessage<Error>(testing::StartsWith("settings.json:7")));
  }
}

using Components = std::span<const std::string_view>;

// Brute-force reference implementation: returns whether `glob` matches all of `path`.
bool matches_exactly(Components glob, Components path) {
  if (glob.empty()) return path.empty();
  if (glob[0] == "**") {
    return matches_exactly(glob.subspan(1), path) ||
           (!path.empty() && matches_exactly(glob, path.subspan(1)));
  }
  return !path.empty() && fnmatch(std::string(glob[0]).c_str(), std::string(path[0]).c_str(), 0) == 0 &&
         matches_exactly(glob.subspan(1), path.subspan(1));
}

TEST(PathPattern, AgreesWithBruteForceAndNeverSkipsAnAncestorOfAMatch) {
  example::RandomPaths random;
  int match_count = 0;
  for (int iteration = 0; iteration < 5000; ++iteration) {
    const std::string glob = random.generate_path({"a", "b", "*", "**", "**", "?b", "[ab]", "a*", "*.c"}, 4);
    const std::string path = "/top/" + random.generate_path({"a", "b", "ab", "a.c", ".c"}, 5);
    std::string_view longest_match = path;
    while (longest_match != "/" &&
           !matches_exactly(split(glob, '/'), split(get_relative_path(longest_match, "/top"), '/'))) {
      longest_match = get_parent_directory(longest_match);
    }
    const PathPattern pattern("/top", glob);
    ASSERT_EQ(pattern.get_match_length(path), longest_match == "/" ? 0 : longest_match.size())
        << glob << " " << path;
    match_count += longest_match != "/" ? 1 : 0;
    for (std::string_view directory = longest_match; directory != "/";) {
      directory = get_parent_directory(directory);
      ASSERT_TRUE(pattern.can_match_below(directory)) << glob << " " << path << " " << directory;
    }
  }
  EXPECT_THAT(match_count, testing::AllOf(testing::Gt(1000), testing::Lt(4000)));
}

TEST(PathPattern, DescendsOnlyIntoDirectoriesThatCanContainAMatch) {
  const PathPattern pattern("/top", "*/keys/*.pem");
  EXPECT_TRUE(pattern.can_match_below("/top/a/keys"));
  for (const char* directory : {"/other", "/top/a/src", "/top/a/keys/old"}) {
    EXPECT_FALSE(pattern.can_match_below(directory)) << directory;
  }
}

TEST(PathPattern, TraversesItsLiteralComponents) {
  const PathPattern pattern("/top/a", "**/keys/*.pem");
  for (const char* path : {"/top", "/top/a", "/top/a/b/keys"})
    EXPECT_TRUE(pattern.traverses_path(path)) << path;
  for (const char* path : {"/top/b", "/top/a/b"}) EXPECT_FALSE(pattern.traverses_path(path)) << path;
}

}  // namespace
}  // namespace cordon
