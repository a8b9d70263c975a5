// Edits one key of the local or the user's settings file, preserving every other byte, including comments.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "settings/settings.h"

namespace cordon {

// Returns `document` with the scalar `key` set to `value`, or with `value` appended to the list `key`. Pure.
std::string apply_setting(std::string_view document, std::string_view file, Key key, const Json& value);

// Returns `document` with `item` appended to the list at the dotted `name`, which is created if missing.
// Pure.
std::string append_list_item(std::string_view document, std::string_view file, std::string_view name,
                             const Json& item);

// Returns `document` without the strings of the list at the dotted `name` for which `should_remove` is true.
std::string remove_list_items(std::string_view document, std::string_view file, std::string_view name,
                              const std::function<bool(const std::string&)>& should_remove);

// `source` is `local` or `user`.
std::string get_editable_file(const BaseDirectories& directories, Source source);

// Saves atomically and under a lock, so concurrent saves lose nothing. The user chose `value`, so it is
// recorded as trusted; the rest of the file is not.
void save_local_setting(const BaseDirectories& directories, Key key, const Json& value);

// Like `save_local_setting`, for a list item in the file of its origin's source. Throws unless `grant` still
// resolves to `expected_target`. Returns false if it was already saved and trusted.
bool save_grant(const BaseDirectories& directories, const Entry& grant, std::string_view expected_target);

// Removes every item with the target of `grant` from that file. For the local file it also withdraws the
// trust, which an equal entry in the project's other files shares. Returns false if there was neither.
bool remove_grant(const BaseDirectories& directories, const Entry& grant);

}  // namespace cordon
