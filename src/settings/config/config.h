// The typed interface to merged settings. Only code whose subject is the settings files reads entries
// directly.
#pragma once

#include "settings/config/credential_config.h"
#include "settings/config/file_config.h"
#include "settings/config/network_config.h"
#include "settings/config/permission_config.h"
#include "settings/config/sandbox_config.h"

namespace cordon {

// A view of a `Settings`, as `std::string_view` is of a string: it copies nothing, converts each value on
// request, and must not outlive the settings. Neither may the handles that it returns.
struct Config {
  Config(const Settings& settings)
      : directories(settings.directories),
        settings_files(settings.files),
        sandbox(settings),
        files(settings),
        network(settings),
        credentials(settings),
        permissions(settings) {}

  const BaseDirectories& directories;
  const Strings& settings_files;  // Every file that was or would be read, whether or not it exists.
  SandboxConfig sandbox;
  FileConfig files;
  NetworkConfig network;
  CredentialConfig credentials;
  PermissionConfig permissions;
};

}  // namespace cordon
