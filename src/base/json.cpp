#include "base/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "base/error.h"

namespace cordon {
namespace {

using NlohmannJson = nlohmann::ordered_json;

// nlohmann/json reports no positions, so it reads through this iterator, whose position is shared with
// `TreeBuilder`.
struct SharedCursor {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char** position;
  reference operator*() const { return **position; }
  SharedCursor& operator++() {
    ++*position;
    return *this;
  }
  bool operator==(const SharedCursor& other) const { return *position == *other.position; }
};

class TreeBuilder {
 public:
  TreeBuilder(std::string_view text, std::string_view file) : text_(text), file_(file) {}

  Json build() {
    const char* end = text_.data() + text_.size();
    NlohmannJson::sax_parse(SharedCursor{&position_}, SharedCursor{&end}, this,
                            NlohmannJson::input_format_t::json, true, true);
    return std::move(root_);
  }

  bool null() { return add_value(Json::Type::null, ""); }
  bool boolean(bool value) { return add_value(Json::Type::boolean, value ? "true" : "false"); }
  bool number_integer(int64_t value) { return add_value(Json::Type::number, std::to_string(value)); }
  bool number_unsigned(uint64_t value) { return add_value(Json::Type::number, std::to_string(value)); }
  bool number_float(double, const std::string& digits) { return add_value(Json::Type::number, digits); }
  bool string(std::string& value) { return add_value(Json::Type::string, std::move(value)); }
  static bool binary(NlohmannJson::binary_t&) { return false; }
  bool start_object(size_t) { return add_value(Json::Type::object, ""); }
  bool start_array(size_t) { return add_value(Json::Type::array, ""); }
  bool end_object() { return end_array(); }
  bool end_array() {
    open_containers_.back()->end = offset();
    open_containers_.pop_back();
    return true;
  }
  bool key(std::string& name) {
    key_ = std::move(name);
    key_end_ = offset();
    return true;
  }

  bool parse_error(size_t, const std::string& token, const NlohmannJson::exception& error) {
    std::string_view cause = error.what();
    if (root_.line == 0 && cause.contains("unexpected end of input")) {
      root_ = Json::object();
      return false;
    }
    if (const size_t dash = cause.find(" - "); dash != std::string_view::npos) cause.remove_prefix(dash + 3);
    cause = cause.substr(0, cause.find("; last read"));
    const std::string_view before = trim(text_.substr(0, std::max<size_t>(offset(), 1) - 1));
    if (before.ends_with(',') && (token.ends_with('}') || token.ends_with(']'))) {
      cause = "remove the comma before the closing bracket";
    } else if (token.ends_with('\xe2')) {
      cause = "a typographic quote or dash; use a plain \"";
    } else if (token.ends_with('\xc2')) {
      cause = "a non-breaking space or other special character; use a plain space";
    }
    fail("{}:{}: not valid JSON: {}", file_, get_line_number(offset()), cause);
  }

 private:
  size_t offset() const { return position_ - text_.data(); }

  int get_line_number(size_t end) {
    for (; scanned_size_ + 1 < end; ++scanned_size_) line_ += text_[scanned_size_] == '\n' ? 1 : 0;
    return line_;
  }

  bool add_value(Json::Type type, std::string text) {
    Json& value = open_containers_.empty() ? root_ : open_containers_.back()->items.emplace_back();
    value.type = type;
    value.text = std::move(text);
    value.key = std::exchange(key_, {});
    value.key_end = key_end_;
    value.line = get_line_number(offset());
    // nlohmann/json reads one byte past a number to find its end.
    value.end = offset() - (type == Json::Type::number && !open_containers_.empty() ? 1 : 0);
    if (type == Json::Type::array || type == Json::Type::object) {
      if (open_containers_.size() == Json::kMaxDepth) {
        fail("{}:{}: nested deeper than the limit of {} levels", file_, value.line, Json::kMaxDepth);
      }
      value.content_begin = offset();
      open_containers_.push_back(&value);
    }
    return true;
  }

  std::string_view text_;
  std::string_view file_;
  const char* position_ = text_.data();
  size_t scanned_size_ = 0;
  int line_ = 1;
  Json root_;
  std::vector<Json*> open_containers_;
  std::string key_;
  size_t key_end_ = 0;
};

NlohmannJson to_nlohmann_json(const Json& value) {
  NlohmannJson result;
  switch (value.type) {
    case Json::Type::null:
      break;
    case Json::Type::boolean:
      return value.text == "true";
    case Json::Type::number:
      return NlohmannJson::parse(value.text);
    case Json::Type::string:
      return value.text;
    case Json::Type::array:
      result = NlohmannJson::array();
      for (const Json& item : value.items) result.push_back(to_nlohmann_json(item));
      break;
    case Json::Type::object: {
      result = NlohmannJson::object();
      // ordered_json's insertion searches all members, which is quadratic for a large object.
      NlohmannJson::object_t::Container& members = result.get_ref<NlohmannJson::object_t&>();
      members.reserve(value.items.size());
      std::unordered_map<std::string_view, size_t> indexes;
      for (const Json& item : value.items) {
        const auto [found, is_new] = indexes.emplace(item.key, members.size());
        if (is_new) members.emplace_back(item.key, nullptr);
        members[found->second].second = to_nlohmann_json(item);
      }
      break;
    }
  }
  return result;
}

// Returns the UTF-16 code unit of the \uXXXX escape at `offset`, or 0 if there is none.
unsigned long parse_unicode_escape(std::string_view text, size_t offset) {
  if (offset + 6 > text.size() || !text.substr(offset).starts_with("\\u")) return 0;
  return parse_number(text.substr(offset + 2, 4), 16).value_or(0);
}

// JavaScript emits an unpaired surrogate when it truncates a string inside an emoji, and nlohmann/json
// rejects unpaired surrogates. Returns `text` with each replaced by U+FFFD, as Node.js would pass it to a
// program. Offsets are preserved.
std::string replace_lone_surrogates(std::string_view text) {
  std::string result(text);
  const auto is_low_surrogate = [](unsigned long unit) { return unit >= 0xdc00 && unit <= 0xdfff; };
  for (size_t position = text.find('\\'); position != std::string_view::npos;
       position = text.find('\\', position + 2)) {
    const unsigned long unit = parse_unicode_escape(text, position);
    if (unit < 0xd800 || unit > 0xdfff) continue;
    if (!is_low_surrogate(unit) && is_low_surrogate(parse_unicode_escape(text, position + 6))) {
      position += 6;
    } else {
      result.replace(position + 2, 4, "fffd");
    }
  }
  return result;
}

}  // namespace

Json Json::string(std::string_view value) {
  return {Type::string, std::string(value)};
}

Json Json::boolean(bool value) {
  return {Type::boolean, value ? "true" : "false"};
}

Json Json::number(long value) {
  return {Type::number, std::to_string(value)};
}

Json Json::array(std::vector<Json> values) {
  return {Type::array, "", std::move(values)};
}

Json Json::strings(const Strings& values) {
  Json result = array();
  for (const std::string& value : values) result.items.push_back(string(value));
  return result;
}

Json Json::object(std::vector<std::pair<std::string, Json>> members) {
  Json result{Type::object};
  for (auto& member : members) result.add_member(std::move(member.first), std::move(member.second));
  return result;
}

const Json* Json::find(std::string_view name) const {
  const auto found =
      std::find_if(items.rbegin(), items.rend(), [&](const Json& item) { return item.key == name; });
  return found == items.rend() ? nullptr : &*found;
}

void Json::add_member(std::string name, Json value) {
  value.key = std::move(name);
  items.push_back(std::move(value));
}

Json parse_json(std::string_view text, std::string_view file) {
  // nlohmann/json treats NUL as the end of input, and would drop every rule after it.
  if (text.contains('\0')) {
    fail("{}:1: not valid JSON: it has NUL bytes, as UTF-16 does; save it as UTF-8", file);
  }
  if (text.contains("\\u")) return TreeBuilder(replace_lone_surrogates(text), file).build();
  return TreeBuilder(text, file).build();
}

std::string to_json(const Json& value, int indent) {
  return to_nlohmann_json(value).dump(indent, ' ', true, NlohmannJson::error_handler_t::replace);
}

}  // namespace cordon
