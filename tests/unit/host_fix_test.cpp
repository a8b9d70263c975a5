#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/linux/host_remedies.h"

namespace cordon {
namespace {

using ::testing::HasSubstr;

TEST(HostFix, MissingLandlockAdviceMatchesTheDistribution) {
  EXPECT_THAT(get_kernel_remedy({"ubuntu debian", "5.15.0-91-generic"}), HasSubstr("linux-generic-hwe"));
  EXPECT_THAT(get_kernel_remedy({"ubuntu debian", "5.15.167.4-microsoft-standard-WSL2"}),
              HasSubstr("wsl --update"));
  EXPECT_THAT(get_kernel_remedy({"ubuntu debian", "4.4.0-19041-Microsoft"}), HasSubstr("WSL1 cannot"));
  EXPECT_THAT(get_kernel_remedy({"debian", "5.10.0"}), HasSubstr("5.19 or later"));
  EXPECT_THAT(get_kernel_remedy({"debian", "6.1.0"}), HasSubstr("update-grub"));
  EXPECT_THAT(get_kernel_remedy({"fedora", "5.19.1"}), HasSubstr("grubby"));
}

TEST(HostFix, NamesWhatRestrictsUserNamespaces) {
  HostInfo host{"ubuntu debian", "6.8.0", "/opt/my tools/bin/cordon", 4};
  EXPECT_THAT(get_namespace_remedy(host), HasSubstr("allow user namespaces"));
  host.apparmor_restricts_namespaces = true;
  EXPECT_THAT(get_namespace_remedy(host), HasSubstr(R"(profile cordon "/opt/my tools/bin/cordon" flags)"));
  host.is_in_container = true;
  EXPECT_THAT(get_namespace_remedy(host), HasSubstr("--security-opt"));
  host.namespaces_need_privilege = true;
  EXPECT_THAT(get_namespace_remedy(host), HasSubstr("unprivileged_userns_clone=1"));
}

TEST(HostFix, NamesWhatHoldsTheSeccompListener) {
  HostInfo host{"ubuntu debian", "6.6.87.2-microsoft-standard-WSL2"};
  EXPECT_THAT(get_listener_remedy(host), HasSubstr("networkingMode=mirrored"));
  host.is_in_cordon = true;
  EXPECT_THAT(get_listener_remedy(host), HasSubstr("do not nest"));
}

TEST(HostFix, UsesTheDistributionsPackageManager) {
  EXPECT_THAT(get_install_remedy({"rocky rhel centos"}, "bash"), HasSubstr("dnf install bash"));
  EXPECT_THAT(get_install_remedy({"alpine"}, "bash"), HasSubstr("apk add bash"));
  EXPECT_EQ(get_install_remedy({"nixos"}, "bash"), "install bash");
}

}  // namespace
}  // namespace cordon
