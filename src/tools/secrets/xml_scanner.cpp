// Scans XML. An element and an attribute are each a field, and so is NuGet's <add key="K" value="V"/>.
#include "base/text.h"
#include "base/word_list.h"
#include "tools/secrets/characters.h"
#include "tools/secrets/config_fields.h"

namespace cordon {
namespace {

// `text` follows the name of the last field in `fields`, and is left at the end of the tag.
void scan_xml_attributes(std::string_view& text, ConfigFields& fields) {
  const size_t element = fields.size() - 1;
  const auto is_space = [](char character) { return has_character(" \t\r\n=", character); };
  for (;;) {
    take_while(text, is_space);
    const std::string_view name =
        take_while(text, [](char character) { return is_key_character(character) || character == ':'; });
    take_while(text, is_space);
    if (text.empty() || !is_quote(text[0])) return;
    const std::string_view value = take_string(text, take_prefix(text, 1)[0], false);
    if (name == "key") {
      fields[element].key = value;
    } else if (name == "value") {
      fields[element].value = value;
    } else {
      fields.push_back({name, value, element, ValueEncoding::xml, fields[element].is_comment});
    }
  }
}

// Returns the text that follows a start tag, without surrounding whitespace and comments.
std::string_view take_element_text(std::string_view& text, ValueEncoding& encoding) {
  std::string_view rest = text;
  std::string_view contents = trim(take_until(rest, "<"));
  if (contents.empty() && skip_prefix(rest, "<![CDATA[")) {
    contents = trim(take_until(rest, "]]>"));
    encoding = ValueEncoding::plain;
  } else if (!rest.starts_with("</") && !rest.starts_with("<!--")) {
    return {};
  }
  text = rest;
  return contents;
}

void scan_xml_elements(std::string_view text, bool is_comment, ConfigFields& fields) {
  std::vector<size_t> open_elements{ConfigField::kNoParent};
  while (skip_past(text, "<")) {
    if (!is_comment && skip_prefix(text, "!--")) {
      scan_xml_elements(take_until(text, "-->"), true, fields);
      continue;
    }
    if (text.starts_with('/') && open_elements.size() > 1) open_elements.pop_back();
    const std::string_view name = take_while(text, is_key_character);
    if (name.empty()) continue;
    const size_t element = fields.size();
    fields.push_back({name, {}, open_elements.back(), ValueEncoding::xml, is_comment});
    scan_xml_attributes(text, fields);
    if (!skip_prefix(text, ">")) continue;
    open_elements.push_back(element);
    if (fields[element].value.empty())
      fields[element].value = take_element_text(text, fields[element].encoding);
  }
}

}  // namespace

void scan_xml(std::string_view text, ConfigFields& fields) {
  scan_xml_elements(text, false, fields);
}

}  // namespace cordon
