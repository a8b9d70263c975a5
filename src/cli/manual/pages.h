// Renders the manual pages with roff's man macros.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "cli/usage.h"

namespace cordon {

// Combines the sections of prose.roff with the option descriptions and the settings schema.
class ManualPages {
 public:
  ManualPages(std::string prose, std::string version, std::string date)
      : prose_(std::move(prose)), version_(std::move(version)), date_(std::move(date)) {}

  std::string render_overview_page(const std::vector<SubcommandUsage>& subcommands) const;
  std::string render_subcommand_page(const SubcommandUsage& usage) const;
  std::string render_settings_page(const Json& schema) const;

 private:
  std::string format_header(const std::string& name, int section, std::string_view summary) const;
  std::string get_prose_part(std::string_view part) const;

  std::string prose_;
  std::string version_;
  std::string date_;
};

}  // namespace cordon
