// A static program cannot load the name service modules of another version of the C library, so the
// tarball's proxy uses only the two built-in modules, regardless of nsswitch.conf.
#include <nss.h>
#include <unistd.h>

namespace {

[[gnu::constructor]] void use_built_in_name_services() {
  if (__nss_configure_lookup("hosts", "files dns") != 0) _exit(1);
}

}  // namespace
