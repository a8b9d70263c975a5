#include "settings/edit.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <span>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "settings/base_directories.h"
#include "settings/expand.h"
#include "settings/parse.h"
#include "settings/trust.h"

namespace cordon {
namespace {

Json build_nested_object(std::span<const std::string_view> names, const Json& leaf) {
  return names.empty() ? leaf
                       : Json::object({{std::string(names[0]), build_nested_object(names.subspan(1), leaf)}});
}

// Returns the offset of the next token at or after `offset`, skipping whitespace and comments.
size_t find_next_token(std::string_view document, size_t offset) {
  for (;;) {
    offset = document.find_first_not_of(" \t\r\n", offset);
    if (document[offset] != '/') return offset;
    offset = document[offset + 1] == '*' ? document.find("*/", offset + 2) + 2
                                         : document.find_first_of("\r\n", offset);
  }
}

// Returns the offset of the first byte of the item of `parent` at `index`, or of its key.
size_t find_item_begin(std::string_view document, const Json& parent, size_t index) {
  return find_next_token(document, index == 0 ? parent.content_begin
                                              : find_next_token(document, parent.items[index - 1].end) + 1);
}

size_t find_line_begin(std::string_view document, size_t offset) {
  return document.rfind('\n', offset) + 1;
}

std::string_view get_line_indent(std::string_view document, size_t offset) {
  const std::string_view line = document.substr(find_line_begin(document, offset));
  return line.substr(0, line.find_first_not_of(" \t"));
}

// Returns `document` with `item` appended to `parent`, an array or object of `root`, in the layout of its
// siblings. `prefix` is a member's key and colon.
std::string insert_last_item(std::string_view document, const Json& root, const Json& parent,
                             const std::string& prefix, const Json& item) {
  const auto is_first_on_line = [&](size_t offset) {
    return find_line_begin(document, offset) + get_line_indent(document, offset).size() == offset;
  };
  const bool is_empty = parent.items.empty();
  const size_t sibling_begin = is_empty ? 0 : find_item_begin(document, parent, parent.items.size() - 1);
  const size_t root_item_begin = root.items.empty() ? 0 : find_item_begin(document, root, 0);
  const bool is_root_inline = !root.items.empty() && !is_first_on_line(root_item_begin);
  size_t offset = is_empty ? parent.content_begin : parent.items.back().end;
  std::string result(document);
  if (is_empty ? is_root_inline : !is_first_on_line(sibling_begin))
    return result.insert(offset, (is_empty ? "" : ", ") + prefix + to_json(item));

  const std::string newline = document.contains("\r\n") ? "\r\n" : "\n";
  const std::string indent_unit(
      root.items.empty() || is_root_inline ? "  " : get_line_indent(document, root_item_begin));
  const std::string parent_indent(get_line_indent(document, parent.content_begin - 1));
  const std::string indent =
      is_empty ? parent_indent + indent_unit : std::string(get_line_indent(document, sibling_begin));
  const std::string item_text = prefix + to_json(item, 1);
  std::string text;
  for (const std::string_view line : split(item_text, '\n')) {
    const size_t depth = line.find_first_not_of(' ');
    text += newline + indent;
    for (size_t level = 0; level < depth; ++level) text += indent_unit;
    text += line.substr(depth);
  }
  if (is_empty)
    return result.insert(offset, parent.end == offset + 1 ? text + newline + parent_indent : text);
  // A comment at the end of the last item's line stays with that item.
  const size_t next_offset = document.find_first_not_of(" \t", offset);
  const bool has_comment = document.substr(next_offset).starts_with("//");
  return result.insert(has_comment ? document.find_first_of("\r\n", next_offset) : offset, text)
      .insert(offset, ",");
}

// Returns `document` without the item of `list` at `index` and one comma. Comments stay.
std::string erase_list_item(std::string_view document, const Json& list, size_t index) {
  constexpr std::string_view kWhitespace = " \t\r\n";
  const bool is_last = index + 1 == list.items.size();
  size_t begin = find_item_begin(document, list, index);
  size_t end = list.items[index].end;
  std::string result(document);
  if (!is_last) result.erase(find_next_token(document, end), 1);
  const size_t next_offset = result.find_first_not_of(kWhitespace, end);
  const size_t previous_end = result.find_last_not_of(kWhitespace, begin - 1) + 1;
  if (list.items.size() == 1 && previous_end == list.content_begin && next_offset + 1 == list.end) {
    return result.erase(previous_end, next_offset - previous_end);
  }
  const auto has_newline = [&](size_t from, size_t to) { return result.find_first_of("\r\n", from) < to; };
  // The newline before the item may end a comment, so one newline must remain.
  if (!is_last || result[next_offset] == '/') {
    if (has_newline(end, next_offset) && !has_newline(previous_end, begin))
      begin = previous_end;
    else
      end = next_offset;
  } else if (has_newline(end, next_offset) || !has_newline(previous_end, begin)) {
    begin = previous_end;
  }
  result.erase(begin, end - begin);
  return is_last && index > 0 ? result.erase(find_next_token(document, list.items[index - 1].end), 1)
                              : result;
}

// Returns `document` with `leaf` added at the dotted `name`. If a value already exists there, returns
// `edit(root, value)` instead.
template <typename Edit>
std::string edit_member(std::string_view document, std::string_view file, std::string_view name,
                        const Json& leaf, Edit edit) {
  const auto names = split(name, '.');
  const Json root = parse_json(document, file);
  if (root.line == 0) {
    const std::string_view separator = document.empty() || document.ends_with('\n') ? "" : "\n";
    return format_text("{}{}{}\n", document, separator, to_json(build_nested_object(names, leaf), 2));
  }

  const Json* node = &root;
  for (size_t depth = 0;; ++depth) {
    if (node->type == Json::Type::null) {
      const std::string text = to_json(build_nested_object(std::span(names).subspan(depth), leaf));
      return std::string(document).replace(node->end - strlen("null"), strlen("null"), text);
    }
    if (depth == names.size()) return edit(root, *node);
    if (node->type != Json::Type::object) fail("{}:{}: expected an object, in {{ }}", file, node->line);
    const Json* next = node->find(names[depth]);
    if (next == nullptr) {
      const Json rest = build_nested_object(std::span(names).subspan(depth + 1), leaf);
      return insert_last_item(document, root, *node, format_text("\"{}\": ", names[depth]), rest);
    }
    node = next;
  }
}

// Replaces the settings file of `source` with `edit(contents, path)`. Returns whether that changed it.
bool edit_settings_file(const BaseDirectories& directories, Source source,
                        const std::function<std::string(const std::string&, const std::string&)>& edit) {
  const std::string file = get_editable_file(directories, source);
  const std::string real_path = resolve_path(file).real_path;
  // A cloned repository could ship a symlink that redirects project choices into the user's settings file.
  if (source == Source::local && !is_within(real_path, directories.project))
    fail("cannot save to {}: it resolves outside the project, to {}", file, real_path);
  const Fd lock = acquire_settings_lock(directories);
  const auto status = get_file_status(real_path);
  const std::string contents = read_file(real_path).value_or("");
  const std::string edited = edit(contents, real_path);
  if (edited == contents) return false;
  create_directories(std::string(get_parent_directory(real_path)), source == Source::user ? 0700 : 0777);
  replace_file(real_path, edited, status ? status->st_mode & 0777 : source == Source::user ? 0600 : 0644);
  return true;
}

Entry expand_single_entry(const BaseDirectories& directories, const Entry& entry) {
  return expand_entries({entry},
                        entry.origin.source == Source::user ? directories.user_settings : directories.project,
                        directories)
      .at(0);
}

}  // namespace

std::string append_list_item(std::string_view document, std::string_view file, std::string_view name,
                             const Json& item) {
  return edit_member(document, file, name, Json::array({item}), [&](const Json& root, const Json& list) {
    if (list.type != Json::Type::array) fail("{}:{}: {} must be a list", file, list.line, name);
    const bool is_listed = std::ranges::any_of(
        list.items, [text = to_json(item)](const Json& other) { return to_json(other) == text; });
    return is_listed ? std::string(document) : insert_last_item(document, root, list, "", item);
  });
}

std::string apply_setting(std::string_view document, std::string_view file, Key key, const Json& value) {
  Strings warnings;
  SkippedGrants skipped;
  // Throws for an invalid file, which must never be edited.
  parse_settings(document, {Source::local, std::string(file)}, warnings, &skipped);
  if (!is_scalar(key)) return append_list_item(document, file, get_key_info(key).name, value);
  return edit_member(document, file, get_key_info(key).name, value,
                     [&](const Json& /*root*/, const Json& old_value) {
                       const size_t length = old_value.type == Json::Type::string
                                                 ? old_value.end - document.rfind('"', old_value.end - 2)
                                                 : old_value.text.size();
                       return std::string(document).replace(old_value.end - length, length, to_json(value));
                     });
}

std::string remove_list_items(std::string_view document, std::string_view file, std::string_view name,
                              const std::function<bool(const std::string&)>& should_remove) {
  for (std::string result(document);;) {
    const Json root = parse_json(result, file);
    const Json* list = &root;
    for (const std::string_view member : split(name, '.'))
      list = list == nullptr ? nullptr : list->find(member);
    if (list == nullptr || list->type != Json::Type::array) return result;
    const auto found = std::ranges::find_if(list->items, [&](const Json& item) {
      return item.type == Json::Type::string && should_remove(item.text);
    });
    if (found == list->items.end()) return result;
    result = erase_list_item(result, *list, found - list->items.begin());
  }
}

std::string get_editable_file(const BaseDirectories& directories, Source source) {
  return source == Source::user ? directories.user_settings + "/settings.json"
                                : directories.get_local_settings_file();
}

void save_local_setting(const BaseDirectories& directories, Key key, const Json& value) {
  const std::vector<Entry> saved =
      expand_entries({{key, value.text, {Source::local, directories.get_local_settings_file()}}},
                     directories.project, directories);
  // A command may have created a symlink since the prompt displayed the path.
  for (const Entry& entry : saved) {
    if (!entry.path.symlinks.empty())
      fail("{} was not saved: it resolves through a symlink to {}", value.text, entry.path.real_path);
  }
  edit_settings_file(directories, Source::local, [&](const std::string& contents, const std::string& file) {
    return apply_setting(contents, file, key, value);
  });
  TrustRecord::accept(directories, saved);
}

bool save_grant(const BaseDirectories& directories, const Entry& grant, std::string_view expected_target) {
  const Json value = Json::string(grant.value);
  if (parse_json(to_json(value), "").text != grant.value)
    fail("{} was not saved: a settings file can hold only valid UTF-8", grant.describe());
  const Entry expanded = expand_single_entry(directories, grant);
  if (expanded.get_resolved_value() != expected_target)
    fail("{} was not saved: it now resolves to {}", grant.describe(), expanded.get_resolved_value());
  const bool is_new = edit_settings_file(directories, grant.origin.source,
                                         [&](const std::string& contents, const std::string& file) {
                                           return apply_setting(contents, file, grant.key, value);
                                         });
  if (grant.origin.source == Source::user || TrustRecord::load(directories).is_accepted(expanded))
    return is_new;
  TrustRecord::accept(directories, {expanded});
  return true;
}

bool remove_grant(const BaseDirectories& directories, const Entry& grant) {
  const Entry expanded = expand_single_entry(directories, grant);
  const auto has_same_target = [&](const std::string& value) {
    try {
      const Entry other = expand_single_entry(directories, {grant.key, value, grant.origin});
      return !value.empty() && other.path.glob == expanded.path.glob &&
             other.get_resolved_value() == expanded.get_resolved_value();
    } catch (const Error&) {
      return false;  // An invalid entry grants nothing.
    }
  };
  const bool was_listed = edit_settings_file(
      directories, grant.origin.source, [&](const std::string& contents, const std::string& file) {
        return remove_list_items(contents, file, get_key_info(grant.key).name, has_same_target);
      });
  const bool was_trusted =
      grant.origin.source == Source::local && TrustRecord::withdraw(directories, expanded);
  return was_listed || was_trusted;
}

}  // namespace cordon
