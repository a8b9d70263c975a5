// Generates the manual pages and shell completions at build time, in the directory layout of share/.
#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "cli/manual/completions.h"
#include "cli/manual/pages.h"

namespace cordon {
namespace {

enum Argument { kOutput = 1, kProse, kSchema, kVersion, kDate };

void write_manual(const Strings& arguments) {
  const auto write = [&](const std::string& name, const std::string& text) {
    const std::string path = join_path(arguments.at(kOutput), name);
    create_directories(std::string(get_parent_directory(path)), 0755);
    replace_file(path, text, 0644);
  };
  const std::vector<SubcommandUsage> subcommands = describe_subcommands();
  const ManualPages pages(read_file(arguments.at(kProse)).value(), arguments.at(kVersion),
                          arguments.at(kDate));
  remove_tree(arguments[kOutput]);
  write("bash-completion/completions/cordon", generate_bash_completion(subcommands));
  write("zsh/site-functions/_cordon", generate_zsh_completion(subcommands));
  write("fish/vendor_completions.d/cordon.fish", generate_fish_completion(subcommands));
  for (const SubcommandUsage& usage : subcommands)
    write("man/man1/cordon-" + usage.name + ".1", pages.render_subcommand_page(usage));
  write("man/man5/cordon-settings.5",
        pages.render_settings_page(parse_json(read_file(arguments[kSchema]).value(), arguments[kSchema])));
  write("man/man1/cordon.1", pages.render_overview_page(subcommands));
}

}  // namespace
}  // namespace cordon

int main(int /*count*/, char** arguments) {
  try {
    cordon::write_manual(cordon::from_c_strings(arguments));
    return 0;
  } catch (const std::exception& error) {
    cordon::print_error(error.what());
    return 1;
  }
}
