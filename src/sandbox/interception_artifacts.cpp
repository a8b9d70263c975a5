#include "sandbox/interception_artifacts.h"

#include "base/error.h"
#include "base/files.h"
#include "protocol/root_certificates.h"

namespace cordon {

void install_interception_artifacts(const InterceptionArtifacts& artifacts, const HostPaths& host_paths,
                                    Variables& variables) {
  variables.insert(variables.end(), artifacts.variables.begin(), artifacts.variables.end());
  if (artifacts.all_roots.empty()) return;
  const auto write_bundle = [&](const char* name, const std::string& bytes) {
    const Fd file(open((host_paths.temp + name).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400));
    if (!file || !write_all(file.get(), bytes)) fail_errno("write", host_paths.temp + name);
    return host_paths.temp + name;
  };
  const auto set_variables = [&](std::string_view names, const std::string& path) {
    for (const std::string_view name : split(names, ' ')) add_variable(variables, name, path);
  };
  set_variables(kRootsVariables, write_bundle("/.cordon-roots.pem", artifacts.all_roots));
  set_variables(kAddedRootsVariables, write_bundle("/.cordon-added-roots.pem", artifacts.added_roots));
  set_variables("NPM_CONFIG_CAFILE", "");
  const std::string store_option =
      "-Djavax.net.ssl.trustStore=" + write_bundle("/.cordon-roots.jks", artifacts.java_roots);
  set_variables("JAVA_TOOL_OPTIONS", store_option);
  if (!artifacts.overrides_java_options) return;
  // Unlike JAVA_TOOL_OPTIONS, this variable takes precedence over the command line.
  for (const std::string& option :
       Strings{store_option, "-Djavax.net.ssl.trustStorePassword=", "-Djavax.net.ssl.trustStoreType=JKS"})
    set_variables("_JAVA_OPTIONS", option);
}

}  // namespace cordon
