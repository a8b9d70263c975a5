#include "git/format/history_files.h"

#include "base/paths.h"
#include "base/text.h"
#include "base/word_list.h"

namespace cordon {
namespace {

constexpr size_t kSha1Digits = 40;
constexpr size_t kSha256Digits = 64;
constexpr size_t kFanOutDigits = 2;

bool is_hex(std::string_view text) {
  return text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool has_id_length(size_t length) {
  return length == kSha1Digits || length == kSha256Digits;
}

bool is_object_id(std::string_view text) {
  return has_id_length(text.size()) && is_hex(text) && text.find_first_not_of('0') != std::string_view::npos;
}

// `path` is relative to `objects`.
HistoryPart classify_object_path(std::string_view path, bool is_directory) {
  const std::string_view name = get_basename(path);
  const std::string_view parent = get_parent_directory(path);
  if (is_directory) {
    const bool contains_objects =
        path == "pack" || path == "info" || (path.size() == kFanOutDigits && is_hex(path));
    return contains_objects ? HistoryPart::directory : HistoryPart::none;
  }
  if (path == "info/alternates") return HistoryPart::structural;
  const bool is_pack = parent == "pack" && (name.ends_with(".pack") || name.ends_with(".idx")) &&
                       !name.starts_with("tmp") && !name.starts_with(".tmp") && name.contains('-');
  const bool is_loose =
      parent.size() == kFanOutDigits && has_id_length(name.size() + kFanOutDigits) && is_hex(name);
  return is_pack || is_loose ? HistoryPart::object : HistoryPart::none;
}

}  // namespace

HistoryPart classify_history_path(std::string_view path, bool is_directory) {
  using enum HistoryPart;
  if (!is_directory && path.ends_with(".lock")) return none;
  if (has_word("objects refs gitdir commondir", path)) return structural;
  if (is_below(path, "objects"))
    return classify_object_path(get_relative_path(path, "objects"), is_directory);
  const auto classify_file_as = [&](HistoryPart part) { return is_directory ? directory : part; };
  if (is_below(path, "refs")) return classify_file_as(ref);
  if (is_within(path, "logs") || is_within(path, "reftable")) return classify_file_as(reflog);
  if (path == "lfs" || is_within(path, "lfs/objects")) return classify_file_as(object);
  if (path == "packed-refs") return packed_refs;
  if (path == "HEAD") return head;
  return has_word("index shallow info/exclude", path) ? local_state : none;
}

std::optional<std::string_view> parse_ref_id(std::string_view text) {
  return is_object_id(trim(text)) ? std::optional(trim(text)) : std::nullopt;
}

std::optional<std::string_view> parse_symbolic_ref(std::string_view text) {
  constexpr std::string_view kPrefix = "ref:";
  if (!text.starts_with(kPrefix) || trim(text.substr(kPrefix.size())).empty()) return std::nullopt;
  return trim(text.substr(kPrefix.size()));
}

std::optional<std::set<std::string_view>> parse_packed_ref_names(std::string_view text) {
  std::set<std::string_view> names;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with('#') || (line.starts_with('^') && is_object_id(line.substr(1)))) continue;
    const size_t space_index = line.find(' ');
    if (space_index == std::string_view::npos || !is_object_id(line.substr(0, space_index)))
      return std::nullopt;
    names.insert(line.substr(space_index + 1));
  }
  return names;
}

}  // namespace cordon
