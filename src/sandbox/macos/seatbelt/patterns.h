// Translates paths and globs into filters. The default macOS filesystem treats many strings as the same name:
// by case, by Unicode case folding (long s equals s) and by normalization. Each pattern therefore has two
// approximations. The superset, for deny rules, matches every equivalent name and sometimes more. The subset,
// for allow rules, matches no more than the policy does.
#pragma once

#include <string>
#include <string_view>

#include "policy/fs/path_pattern.h"
#include "sandbox/macos/seatbelt/filter.h"

namespace cordon::seatbelt {

enum class Approximation { superset, subset };

// Regex fragments. They avoid ".", which may not match a newline in a file name.
inline constexpr const char* kAnyComponents = "(/[^/]+)*";
inline constexpr const char* kComponentEnd = "(/|$)";

// Returns a regex that matches `text` literally.
std::string make_literal_regex(std::string_view text, Approximation approximation);

// Returns a regex group that matches each of `names`, as a superset.
std::string make_alternation_regex(const Strings& names);

// Matches the paths in `directory` whose remainder, including its leading slash, starts with a match of
// `expression`.
Filter match_below(std::string_view directory, const std::string& expression);

// Matches `path`, with any equivalent of its basename, followed by `suffix_regex`.
Filter match_basename(std::string_view path, const char* suffix_regex);

Filter match_subtree(const PathPattern& pattern, Approximation approximation);

// Matches the paths that match the first `component_count` components of `pattern`, but not their
// descendants.
Filter match_prefix(const PathPattern& pattern, size_t component_count, Approximation approximation);

}  // namespace cordon::seatbelt
