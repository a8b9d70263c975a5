#include "settings/key_suggester.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "settings/keys.h"

namespace cordon {
namespace {

std::string normalize_name(std::string_view name) {
  std::string result = to_ascii_lower(name);
  std::erase_if(result, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return result;
}

uint64_t compute_character_set(std::string_view name) {
  uint64_t bits = 0;
  for (const unsigned char c : name) bits |= uint64_t{1} << (c % 64);
  return bits;
}

// Returns the Levenshtein distance, or any larger value once it must exceed `limit`.
size_t compute_edit_distance(std::string_view a, std::string_view b, size_t limit) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (c == b[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
    if (std::ranges::min(row) > limit) return SIZE_MAX;
  }
  return row.back();
}

// At the top level, common names belong to other programs; only a restriction key there is certainly a
// mistake.
bool is_restriction(const KeyInfo& key) {
  return key.short_name().starts_with("den") || key.scope == Scope::managed ||
         key.key == Key::allow_unsandboxed_commands || key.key == Key::fail_if_unavailable;
}

// Returns the section that the object `member` repeats at the wrong nesting level, matched by its key and the
// key of one of its members, or "".
std::string_view find_misplaced_section(const Json& member) {
  if (member.type != Json::Type::object || member.items.empty()) return {};
  for (const KeyInfo& key : get_all_keys()) {
    if (key.scope == Scope::option || !key.name.contains(member.key)) continue;
    const auto names = split(key.name, '.');
    for (size_t i = 0; i + 1 < names.size(); ++i) {
      if (names[i] == member.key && member.find(names[i + 1]) != nullptr)
        return key.name.substr(0, names[i + 1].data() - key.name.data() - 1);
    }
  }
  return {};
}

}  // namespace

KeySuggester::KeySuggester(const std::string& section) {
  const std::string prefix = section.empty() ? "" : section + ".";
  const auto add_candidate = [&](std::string_view dotted_name, std::string_view name,
                                 bool needs_exact_match) {
    if (std::ranges::contains(candidates_, dotted_name, &Candidate::dotted_name)) return;
    std::string normalized = normalize_name(name);
    const uint64_t character_set = compute_character_set(normalized);
    candidates_.push_back({dotted_name, std::move(normalized), character_set, needs_exact_match});
  };
  // The section's own members come first, so they win ties.
  for (const KeyInfo& key : get_all_keys()) {
    if (key.scope == Scope::option || !key.name.starts_with(prefix)) continue;
    const std::string_view rest = key.name.substr(prefix.size());
    const std::string_view name = rest.substr(0, rest.find('.'));
    add_candidate(key.name.substr(0, prefix.size() + name.size()), name, false);
  }
  // Keys of other sections. Short names must match exactly, because they easily resemble another program's
  // keys.
  for (const KeyInfo& key : get_all_keys()) {
    if (key.scope != Scope::option && (!section.empty() || is_restriction(key)))
      add_candidate(key.name, key.short_name(), key.short_name().size() <= 7);
  }
}

std::string_view KeySuggester::suggest_key(const Json& member) const {
  std::string_view best = find_misplaced_section(member);
  if (!best.empty()) return best;
  const std::string name = normalize_name(member.key);
  const uint64_t character_set = compute_character_set(name);
  size_t best_distance = SIZE_MAX;
  for (const Candidate& candidate : candidates_) {
    const size_t length = candidate.normalized_name.size();
    const size_t limit = candidate.needs_exact_match ? 0 : length > 10 ? 3 : length > 4 ? 2 : 1;
    // Two lower bounds on the edit distance, which reject nearly every name in a large file.
    if (name.size() > length + limit || length > name.size() + limit ||
        static_cast<size_t>(std::popcount(character_set ^ candidate.character_set)) > 2 * limit) {
      continue;
    }
    const size_t distance = compute_edit_distance(name, candidate.normalized_name, limit);
    if (distance <= limit && distance < best_distance) {
      best = candidate.dotted_name;
      best_distance = distance;
    }
  }
  return best;
}

}  // namespace cordon
