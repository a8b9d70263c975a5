// An installed tree is relocatable. Every other test also runs against a relocated tree.
#include "base/paths.h"
#include "support/code_host.h"
#include "support/hosts.h"
#include "support/testing.h"
#include "tools/credentials.h"
#include "tools/protected_names.h"

namespace cordon::test {
namespace {

TEST(Install, FindsItsHelpersFromAnUnusualDirectoryAndThroughASymlink) {
  NEEDS_NAMESPACES("the setup script mounts a filesystem");
  const CodeHost host;
  const std::string wheel = CodeHost::publish_wheel("demo");
  run_setup("cp -r /opt/cordon ~/'a b:c'; mkdir ~/bin; ln -s ../'a b:c'/bin/cordon ~/bin");
  const std::string script =
      "mount -t tmpfs none /opt/cordon; ~/bin/cordon run --allow-domain svc.test -- curl -fsSO " + wheel;
  EXPECT_THAT(run_program({"unshare", "-Urm", "bash", "-ec", script}), Succeeds());
  EXPECT_TRUE(path_exists("demo-1.0-py3-none-any.whl"));
}

TEST(Install, NothingInItIsPrivilegedOrRefersToTheBuild) {
  EXPECT_THAT(run_native("find /opt/cordon -type l -lname '*/*' -o -type f -perm /6000"), Prints(""));
  EXPECT_THAT(
      run_native("readelf -d /opt/cordon/bin/* /opt/cordon/libexec/cordon/cordon-* /opt/cordon/lib/*.so"),
      AllOf(Succeeds(), Not(OutputContains("RUNPATH")), Not(OutputContains("RPATH"))));
}

TEST(Install, ALaunchStartsNoProgramButTheCommand) {
  NEEDS_A_DEBUGGER();
  EXPECT_THAT(run_native("strace -fz -e trace=execve,execveat cordon run -- /bin/true 2>&1 | grep -c execve"),
              Prints("2\n"));
}

TEST(Install, IncludesTheLicenceAndTheManual) {
  EXPECT_THAT(read_text(kInstall + "/share/doc/cordon/LICENSE"), HasSubstr("Apache License"));
  for (const std::string page : {"settings", "architecture", "security"}) {
    EXPECT_TRUE(path_exists(kInstall + "/share/doc/cordon/docs/" + page + ".md")) << page;
  }
}

TEST(Install, TheManualsDenialExamplesMatchTheOutput) {
  const std::string page = read_text(kInstall + "/share/doc/cordon/docs/files.md");
  const std::string code_fence = "```console\n$ ";
  ASSERT_THAT(page, HasSubstr(code_fence));
  for (size_t position = page.find(code_fence); position != std::string::npos;
       position = page.find(code_fence, position)) {
    position += code_fence.size();
    const size_t output_start = page.find('\n', position) + 1;
    EXPECT_THAT(
        run_native("exec 2>&1; " + page.substr(position, output_start - position), {.env = {"LANG=C"}}),
        OutputContains(page.substr(output_start, page.find("```", position) - output_start)));
  }
}

TEST(Install, TheManualNamesEveryProtectedNameAndCredential) {
  Strings names = list_paths_run_by_tools();
  for (const std::string_view variable : get_credential_file_variables()) names.emplace_back(variable);
  for (const CredentialLocation& location : get_credential_locations()) {
    names.push_back(join_path("~", location.directory));
    if (!location.variable.empty()) names.emplace_back(location.variable);
    for (const std::string_view name : split(location.names, ' ')) names.emplace_back(name);
  }
  const std::string page = read_text(kInstall + "/share/doc/cordon/docs/files.md");
  for (const std::string& name : names) EXPECT_NE(page.find("`" + name + "`"), std::string::npos) << name;
}

}  // namespace
}  // namespace cordon::test
