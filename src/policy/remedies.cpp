#include "policy/remedies.h"

#include <cstring>

#include "base/format.h"
#include "base/paths.h"
#include "settings/expand.h"

namespace cordon {
namespace {

constexpr std::string_view kRemedyStart = "run `cordon allow ";
constexpr const char* kGlobOption = "--glob ";

// Reports escape unprintable bytes, which would change the meaning of a word in single quotes, and a backtick
// would look like the end of the command. `$'…'` can represent both.
std::string quote_printable_word(std::string_view text) {
  if (!text.contains('`') && escape_unprintable(text) == text) return quote_shell_word(text);
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("`'\\").contains(c)) {
      escaped += format_text("\\x{:02x}", static_cast<unsigned char>(c));
    } else {
      escaped += c;
    }
  }
  return format_text("$'{}'", escape_unprintable(escaped));
}

std::string format_command_remedy(std::string_view kind, std::string_view operand) {
  // A report truncates a long remedy, and a truncated command would grant another path.
  constexpr size_t kMaxOperandLength = 450;
  if (operand.size() > kMaxOperandLength) return format_text("{}{} PATH` for that path", kRemedyStart, kind);
  return format_text("{}{} {}`", kRemedyStart, kind, operand);
}

}  // namespace

std::string quote_path_for_shell(std::string_view path, std::string_view home) {
  if (home.size() <= 1 || !is_within(path, home)) return quote_printable_word(path);
  return path == home ? "~" : "~/" + quote_printable_word(get_relative_path(path, home));
}

std::string format_allow_remedy(Access access, std::string_view path, std::string_view home) {
  return format_command_remedy(access == Access::read ? "read" : "write", quote_path_for_shell(path, home));
}

std::string format_allow_glob_remedy(std::string_view glob, std::string_view home) {
  return format_command_remedy("read", kGlobOption + quote_path_for_shell(glob, escape_glob(home)));
}

std::string convert_remedy_for_srt(std::string_view remedy) {
  for (const auto& [kind, key] : {std::pair("read ", "allowRead"), std::pair("write ", "allowWrite")}) {
    const std::string start = format_text("{}{}", kRemedyStart, kind);
    const size_t offset = remedy.find(start);
    if (offset == std::string_view::npos) continue;
    std::string_view operand = remedy.substr(offset + start.size());
    operand = operand.substr(0, operand.find('`'));
    if (operand.starts_with(kGlobOption)) operand.remove_prefix(strlen(kGlobOption));
    return format_text("{}add {} to filesystem.{} in the srt settings", remedy.substr(0, offset), operand,
                       key);
  }
  return std::string(remedy);
}

}  // namespace cordon
