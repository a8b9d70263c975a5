#include "agent/mcp/request_id_scanner.h"

#include "base/error.h"
#include "base/word_list.h"

namespace cordon::mcp {
namespace {

constexpr size_t kMaxMemberSize = 1024;

}  // namespace

void RequestIdScanner::scan(std::string_view bytes) {
  for (const char c : bytes) {
    if (is_in_string_) {
      is_in_string_ = is_escaped_ || c != '"';
      is_escaped_ = !is_escaped_ && c == '\\';
    } else if (has_character(" \t\r\n", c)) {
      continue;
    } else if (depth_ == 0 || (depth_ == 1 && has_character(",}", c))) {
      end_member();
      depth_ = c == '{' || (depth_ == 1 && c == ',') ? 1 : 0;
      continue;
    } else {
      is_in_string_ = c == '"';
      depth_ += has_character("{[", c) ? 1 : has_character("}]", c) ? -1 : 0;
    }
    if (member_.size() < kMaxMemberSize) member_ += c;
  }
}

void RequestIdScanner::end_member() {
  constexpr std::string_view kIdPrefix = R"("id":)";
  has_method_ |= member_.starts_with(R"("method":)");
  if (member_.starts_with(kIdPrefix) && member_.size() < kMaxMemberSize)
    id_text_ = member_.substr(kIdPrefix.size());
  member_.clear();
}

Json RequestIdScanner::get_id() const {
  if (!has_method_) return {};
  try {
    const Json id = parse_json(id_text_, "id");
    if (id.type == Json::Type::string || id.type == Json::Type::number) return id;
  } catch (const Error&) {
    // The id itself is malformed.
  }
  return {};
}

}  // namespace cordon::mcp
