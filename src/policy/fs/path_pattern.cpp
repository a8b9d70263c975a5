#include "policy/fs/path_pattern.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/error.h"
#include "base/paths.h"
#include "policy/entry_rule_id.h"

namespace cordon {
namespace {

constexpr size_t kMaxGlobComponents = 63;
constexpr size_t kMaxGlobSize = 4096;
constexpr size_t kMaxGlobAlternatives = 256;

void expand_braces(const std::string& glob, Strings& alternatives) {
  const size_t close_index = glob.find('}', glob.find('{'));
  if (close_index == std::string::npos) {
    if (alternatives.size() > kMaxGlobAlternatives)
      fail("a glob has more than {} alternatives", kMaxGlobAlternatives);
    return alternatives.push_back(glob);
  }
  const size_t open_index = glob.rfind('{', close_index);
  for (size_t begin_index = open_index + 1; begin_index <= close_index;) {
    const size_t end_index = std::min(glob.find(',', begin_index), close_index);
    expand_braces(glob.substr(0, open_index) + glob.substr(begin_index, end_index - begin_index) +
                      glob.substr(close_index + 1),
                  alternatives);
    begin_index = end_index + 1;
  }
}

std::string_view get_literal_suffix(std::string_view alternative) {
  return alternative.substr(alternative.find_last_of("*?[]\\") + 1);
}

bool matches_component(const std::string& alternative, std::string_view component) {
  if (alternative == component) return true;
  const std::string_view suffix = get_literal_suffix(alternative);
  // Most components differ in the literal suffix, which is much cheaper to compare than calling fnmatch.
  return suffix.size() < alternative.size() && component.ends_with(suffix) &&
         fnmatch(alternative.c_str(), std::string(component).c_str(), 0) == 0;
}

}  // namespace

Strings expand_glob_braces(const std::string& glob) {
  Strings alternatives;
  expand_braces(glob, alternatives);
  return alternatives;
}

PathPattern::PathPattern(std::string literal_prefix, std::string_view glob)
    : literal_prefix_(std::move(literal_prefix)) {
  if (glob.size() > kMaxGlobSize) fail("a glob is longer than {} bytes", kMaxGlobSize);
  for (const std::string_view component : split(glob, '/')) {
    Strings& alternatives = components_.emplace_back();
    if (component == "**") continue;
    if (component.contains('{')) alternatives.emplace_back(component);
    expand_braces(std::string(component), alternatives);
    if (alternatives.size() == 1 && get_literal_suffix(component).size() > required_substring_.size())
      required_substring_ = get_literal_suffix(component);
  }
  if (components_.size() > kMaxGlobComponents)
    fail("a glob has more than {} path components", kMaxGlobComponents);
}

uint64_t PathPattern::skip_globstars(uint64_t positions) const {
  for (size_t i = 0; i < components_.size(); ++i) {
    if (components_[i].empty()) positions |= (positions & (uint64_t{1} << i)) << 1;
  }
  return positions;
}

PathPattern::MatchState PathPattern::match_components(std::string_view path) const {
  const uint64_t final_position = uint64_t{1} << components_.size();
  MatchState state{skip_globstars(1), false, 0};
  if ((state.positions & final_position) != 0) state.longest_match = literal_prefix_.size();
  for (size_t begin_index = path.size() - get_relative_path(path, literal_prefix_).size();
       begin_index < path.size() && state.positions != 0;) {
    const size_t end_index = std::min(path.find('/', begin_index), path.size());
    const std::string_view component = path.substr(begin_index, end_index - begin_index);
    uint64_t globstar_positions = 0;
    uint64_t explicit_positions = 0;
    for (size_t i = 0; i < components_.size(); ++i) {
      const uint64_t bit = state.positions & (uint64_t{1} << i);
      if (bit == 0) continue;
      if (components_[i].empty()) globstar_positions |= bit;
      if (std::ranges::any_of(components_[i], [&](const std::string& alternative) {
            return matches_component(alternative, component);
          })) {
        explicit_positions |= bit << 1;
      }
    }
    state.positions = skip_globstars(globstar_positions | explicit_positions);
    state.last_matched_explicitly = explicit_positions != 0;
    if ((state.positions & final_position) != 0) state.longest_match = end_index;
    begin_index = end_index + 1;
  }
  return state;
}

size_t PathPattern::get_match_length(std::string_view path) const {
  if (!is_within(path, literal_prefix_)) return 0;
  if (is_literal()) return literal_prefix_.size();
  return path.contains(required_substring_) ? match_components(path).longest_match : 0;
}

bool PathPattern::can_match_below(std::string_view directory) const {
  if (is_below(literal_prefix_, directory)) return true;
  if (is_literal() || !is_within(directory, literal_prefix_)) return false;
  return (match_components(directory).positions & ~(uint64_t{1} << components_.size())) != 0;
}

bool PathPattern::matches_equally_below(std::string_view directory, std::string_view other_directory) const {
  if (!can_match_below(directory)) return true;
  return is_within(directory, literal_prefix_) && is_within(other_directory, literal_prefix_) &&
         (match_components(directory).positions & ~match_components(other_directory).positions) == 0;
}

bool PathPattern::traverses_path(std::string_view path) const {
  return is_within(literal_prefix_, path) || (!is_literal() && is_within(path, literal_prefix_) &&
                                              match_components(path).last_matched_explicitly);
}

PathPattern PathPattern::to_lowercase() const {
  PathPattern lowercase = with_literal_prefix(to_ascii_lower(literal_prefix_));
  for (Strings& alternatives : lowercase.components_)
    std::ranges::transform(alternatives, alternatives.begin(), to_ascii_lower);
  lowercase.required_substring_ = to_ascii_lower(required_substring_);
  return lowercase;
}

PathPattern PathPattern::with_literal_prefix(std::string literal_prefix) const {
  PathPattern result(std::move(literal_prefix));
  result.components_ = components_;
  result.required_substring_ = required_substring_;
  return result;
}

std::vector<PathPattern> PathPattern::get_remainders_below(const std::string& directory) const {
  std::vector<PathPattern> remainders;
  const uint64_t positions = match_components(directory).positions;
  for (size_t i = 0; i < components_.size(); ++i) {
    if ((positions & (uint64_t{1} << i)) == 0) continue;
    remainders.emplace_back(directory).components_.assign(components_.begin() + static_cast<long>(i),
                                                          components_.end());
  }
  return remainders;
}

PathPattern make_path_pattern(const PathSpec& path, const Setting& source) {
  try {
    return PathPattern(path.real_path, path.glob);
  } catch (const Error& error) {
    fail("{}: {}: {}", source.origin().describe(), source.describe(), error.what());
  }
}

PathRule make_path_rule(const PathSetting& setting) {
  return {make_path_pattern(setting.path(), setting), get_rule_id(setting), setting.describe(),
          setting.origin(), setting.path().symlinks};
}

}  // namespace cordon
