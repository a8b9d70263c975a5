#include "cli/manual/pages.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/format.h"

namespace cordon {
namespace {

constexpr std::string_view kPartMarker = ".\\\" part ";

std::string escape_roff(std::string_view text) {
  std::string result = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    constexpr std::string_view kSpecial = "\\-'`~^\"";
    constexpr std::array kGlyphs{"\\e", "\\-", "\\(aq", "\\(ga", "\\(ti", "\\(ha", "\\(dq"};
    const size_t index = kSpecial.find(c);
    result += index == std::string_view::npos ? std::string(1, c) : kGlyphs.at(index);
  }
  return result;
}

std::string format_bold(std::string_view text) {
  return "\\fB" + escape_roff(text) + "\\fR";
}

std::string format_italic(std::string_view text) {
  return "\\fI" + escape_roff(text) + "\\fR";
}

std::string format_item(const std::string& term, std::string_view text) {
  return format_text(".TP\n{}\n{}\n", term, escape_roff(text));
}

std::string format_option_term(const OptionUsage& option) {
  return format_bold(join(option.names, ", ")) +
         (option.value.empty() ? "" : " " + format_italic(option.value));
}

std::string format_operand_term(const OptionUsage& operand) {
  return !operand.value.contains('|') ? format_italic(operand.names[0]) : format_bold(operand.value);
}

std::string format_synopsis(const SubcommandUsage& usage) {
  std::string line = format_text("{} [{}]", format_bold("cordon " + usage.name), format_italic("OPTION"));
  for (const OptionUsage& option : usage.options) {
    if (option.is_required) line += " " + format_option_term(option);
  }
  for (const OptionUsage& operand : usage.operands)
    line +=
        operand.is_required ? " " + format_operand_term(operand) : " [" + format_operand_term(operand) + "]";
  if (!usage.takes_program) return line + "\n";
  return format_text("{0} {1} {2}\n.br\n{0} {3} {4}\n", line, format_bold("--"),
                     format_italic("PROGRAM ARG..."), format_bold("-c"), format_italic("STRING"));
}

std::string get_member_text(const Json& object, std::string_view name) {
  const Json* member = object.find(name);
  return member == nullptr ? "" : member->text;
}

void append_schema_keys(const Json& node, const std::string& name, std::string& page) {
  if (const Json* properties = node.find("properties")) {
    for (const Json& member : properties->items)
      append_schema_keys(member, name.empty() ? member.key : name + "." + member.key, page);
    return;
  }
  const std::string description = get_member_text(node, "description");
  if (description.empty()) return;
  Strings annotations;
  // Each type is paired with "null", which represents an absent key.
  if (const Json* types = node.find("type")) annotations.push_back(types->items.at(0).text);
  if (const Json* default_value = node.find("default"))
    annotations.push_back("default " + to_json(*default_value));
  page += format_item(
      format_bold(name) + (annotations.empty() ? "" : " (" + escape_roff(join(annotations, ", ")) + ")"),
      description);
}

}  // namespace

std::string ManualPages::format_header(const std::string& name, int section, std::string_view summary) const {
  std::string title = name;
  std::ranges::transform(title, title.begin(), [](unsigned char c) { return std::toupper(c); });
  return format_text(".TH {} {} {} \"cordon {}\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n", title, section, date_,
                     version_, name, escape_roff(summary));
}

std::string ManualPages::get_prose_part(std::string_view part) const {
  const std::string marker = format_text("{}{}\n", kPartMarker, part);
  const size_t found = prose_.find(marker);
  if (found == std::string::npos) return "";
  const size_t start = found + marker.size();
  return prose_.substr(start, prose_.find(kPartMarker, start) - start);
}

std::string ManualPages::render_overview_page(const std::vector<SubcommandUsage>& subcommands) const {
  std::string page = format_header("cordon", 1, "run shell commands in a sandbox") +
                     get_prose_part("cordon") + ".SH SUBCOMMANDS\n";
  for (const SubcommandUsage& usage : subcommands)
    page += format_item(format_bold("cordon-" + usage.name) + "(1)", usage.help);
  return page + get_prose_part("cordon end");
}

std::string ManualPages::render_subcommand_page(const SubcommandUsage& usage) const {
  std::string page = format_header("cordon-" + usage.name, 1, usage.help) + ".SH SYNOPSIS\n" +
                     format_synopsis(usage) + get_prose_part(usage.name) + ".SH OPTIONS\n";
  for (const OptionUsage& operand : usage.operands)
    page += format_item(format_operand_term(operand), operand.help);
  for (const OptionUsage& option : usage.options)
    page += format_item(format_option_term(option),
                        option.help + (option.is_repeatable ? ". May be repeated" : ""));
  return page + get_prose_part(usage.name + " end") + get_prose_part("see also");
}

std::string ManualPages::render_settings_page(const Json& schema) const {
  std::string page = format_header("cordon-settings", 5, "what a sandbox allows") +
                     get_prose_part("settings") + ".SH KEYS\n";
  append_schema_keys(schema, "", page);
  return page + get_prose_part("settings end");
}

}  // namespace cordon
