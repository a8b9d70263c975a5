// The installed manual agrees with the program.
#include <algorithm>

#include "base/paths.h"
#include "settings/keys.h"
#include "support/hosts.h"
#include "support/settings_files.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

std::string read_manual_page(const std::string& name) {
  return read_text(kInstall + "/share/doc/cordon/docs/" + name + ".md");
}

TEST(Manual, NamesEveryKey) {
  const std::string text = read_manual_page("settings");
  for (const KeyInfo& key : get_all_keys()) {
    if (key.scope == Scope::option) continue;
    EXPECT_THAT(text, HasSubstr("`" + std::string(key.short_name()) + "`"));
  }
}

struct ManualExample {
  std::string page_name;
  std::string text;
};

std::vector<ManualExample> extract_manual_examples(const std::string& language) {
  std::vector<ManualExample> examples;
  const std::string code_fence = "```" + language + "\n";
  const std::string files = run_setup("cd " + kInstall + "/share/doc/cordon; realpath README.md docs/*.md");
  for (const std::string_view file : split(files, '\n')) {
    const std::string text = read_text(file);
    for (size_t position = text.find(code_fence); position != std::string::npos;
         position = text.find(code_fence, position)) {
      position += code_fence.size();
      examples.push_back(
          {std::string(get_basename(file)), text.substr(position, text.find("```", position) - position)});
    }
  }
  EXPECT_FALSE(examples.empty());
  return examples;
}

// Installs stubs for the programs that the examples run sandboxed. Returns options that put the stubs on
// PATH.
Options install_stub_programs() {
  for (const char* name : {"make", "npm", "curl", "git"})
    write_text(std::string("~/bin/") + name, "#!/bin/sh\n", 0755);
  write_text("~/bin/bazel",
             "#!/bin/sh\n/usr/bin/curl -s https://releases.bazel.build; mkdir ~/bazel-output\n", 0755);
  return {.env = {"PATH=" + kHome + "/.local/bin:" + kHome + "/bin:" + getenv("PATH")}};
}

TEST(Manual, EachJsonExampleLoadsWithNoWarning) {
  for (auto [name, text] : extract_manual_examples("json")) {
    SCOPED_TRACE(name + "\n" + text);
    if (text.contains("mcpServers")) {
      write_text("client.json", text);
      EXPECT_THAT(
          run_native(
              R"sh($(node -p 'with (require("./client.json").mcpServers.cordon) [command, ...args].join(" ")'))sh",
              {.input = R"({"jsonrpc": "2.0", "id": 1, "method": "ping"})"
                        "\n"}),
          OutputContains(R"("result")"));
      continue;
    }
    if (name == "srt.md") {
      write_text("~/.srt-settings.json", text);
      EXPECT_THAT(run_native("cordon srt touch new && ! cordon srt touch .env"), Succeeds());
      continue;
    }
    if (text.starts_with("\"denyWrite"))
      text = R"({"sandbox": {"network": {"tlsTerminate": {}, )" + text + "}}}";
    if (text.starts_with("\"credentials"))
      text = R"({"sandbox": {"network": {"tlsTerminate": {}}, )" + text + "}}";
    write_text_as_admin(kManagedFile, text);
    const Result result = run_cordon({"config"});
    EXPECT_THAT(result, AllOf(Succeeds(), OutputContains("managed, " + kManagedFile)));
    EXPECT_EQ(result.err, "");
    write_text_as_admin(kManagedFile, "");
  }
}

TEST(Manual, EachConsoleExamplePrintsWhatItShows) {
  Options options = install_stub_programs();
  // The shell's messages show its own `~`, which without namespaces is the private home directory's path.
  const std::string sandbox_home = host_has_namespaces() ? kHome : run_sandboxed("printf %s ~").out;
  for (const auto& [name, text] : extract_manual_examples("console")) {
    Result result;
    for (std::string_view line : split(text, '\n')) {
      if (line.starts_with("$ ")) {
        // An example that ends in a prompt is answered with "n".
        options.terminal = text.contains("[y/N]");
        Process process(make_native_argv(std::string(line.substr(2))), options);
        if (options.terminal && process.wait_for_output("[y/N]")) process.send("n\n");
        result = process.finish();
        EXPECT_THAT(result, Not(AnyOf(ExitsWith(125), ExitsWith(127)))) << line;
      } else {
        std::string expected_line(line);
        if (const size_t position = expected_line.find("/home/you"); position != std::string::npos)
          expected_line.replace(position, 9, line.starts_with("bash: ") ? sandbox_home : kHome);
        EXPECT_THAT(result, OutputContains(expected_line)) << name;
      }
    }
  }
}

// The skipped examples build or install cordon, which `./dev check-packages` tests.
TEST(Manual, EachShellExampleThatUsesCordonRuns) {
  const Options options = install_stub_programs();
  run_setup("mkdir -p ~/.local/bin");
  int example_count = 0;
  for (const auto& [name, text] : extract_manual_examples("sh")) {
    if (text.contains("./dev ") || text.contains("cmake ") || text.contains("sudo ")) continue;
    EXPECT_THAT(run_native("set -e\n" + text, options), Succeeds()) << name;
    ++example_count;
  }
  EXPECT_GT(example_count, 0);
}

TEST(Manual, TheLibrarysExampleRuns) {
  const std::vector<ManualExample> examples = extract_manual_examples("cpp");
  std::string text = std::ranges::find(examples, "library.md", &ManualExample::page_name)->text;
  const std::string placeholder = "/path/to/project";
  text.replace(text.find(placeholder), placeholder.size(), kProject);
  text.insert(text.find('\n') + 1,
              "void log(const std::string&, const std::string&) {}\nint main() { const int pipe_end = 1;");
  write_text("~/example.cpp", text + "return status; }");
  write_text("Makefile", "test:\n\t@echo tested\n");
  run_setup("c++ ~/example.cpp -I/opt/cordon/include -L/opt/cordon/lib -lcordon -o ~/example",
            {.timeout = 4 * kDefaultTimeout});
  EXPECT_THAT(run_native("LD_LIBRARY_PATH=/opt/cordon/lib ~/example"), Prints("tested\n"));
}

}  // namespace
}  // namespace cordon::test
