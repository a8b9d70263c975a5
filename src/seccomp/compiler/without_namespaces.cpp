#include "seccomp/compiler/without_namespaces.h"

#include <linux/btrfs.h>
#include <linux/fs.h>
#include <linux/fscrypt.h>
#include <linux/msdos_fs.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "seccomp/compiled_filter.h"

namespace cordon {
namespace {

void deny_network_bypasses(FilterBuilder& filter) {
  // TCP Fast Open connects without calling connect.
  filter.deny(EOPNOTSUPP, "sendto sendmmsg", {match_bits(3, MSG_FASTOPEN, MSG_FASTOPEN)});
  filter.deny(EOPNOTSUPP, "sendmsg", {match_bits(2, MSG_FASTOPEN, MSG_FASTOPEN)});
  filter.deny(EOPNOTSUPP, "setsockopt", {match_int(1, IPPROTO_TCP), match_int(2, TCP_FASTOPEN_CONNECT)});
  // A source route sends a packet to another host first, and joining a multicast group is announced on the
  // network.
  for (const int option :
       {IP_OPTIONS, IP_ADD_MEMBERSHIP, IP_ADD_SOURCE_MEMBERSHIP, MCAST_JOIN_GROUP, MCAST_JOIN_SOURCE_GROUP}) {
    filter.deny(EPERM, "setsockopt", {match_int(1, IPPROTO_IP), match_int(2, option)});
  }
  for (const int option : {IPV6_RTHDR, IPV6_2292PKTOPTIONS, IPV6_ADD_MEMBERSHIP, IPV6_JOIN_ANYCAST,
                           MCAST_JOIN_GROUP, MCAST_JOIN_SOURCE_GROUP}) {
    filter.deny(EPERM, "setsockopt", {match_int(1, IPPROTO_IPV6), match_int(2, option)});
  }
  // Families other than AF_UNIX also support socketpair.
  filter.deny(EOPNOTSUPP, "socketpair", {{0, SCMP_CMP_GT, AF_UNIX, 0}});
}

// These ioctls need only a read-only fd. With namespaces, the read-only mounts block them.
void deny_modifying_ioctls(FilterBuilder& filter) {
  constexpr uint64_t kExt4SetVersion = _IOW('f', 4, long), kExt4SetVersion32 = _IOW('f', 4, int);
  constexpr uint64_t kExt4Migrate = _IO('f', 9);
  for (const uint64_t request : std::initializer_list<uint64_t>{
           FS_IOC_SETVERSION, FS_IOC32_SETVERSION, kExt4SetVersion, kExt4SetVersion32, kExt4Migrate,
           FS_IOC_REMOVE_ENCRYPTION_KEY, FAT_IOCTL_SET_ATTRIBUTES, BTRFS_IOC_SET_RECEIVED_SUBVOL}) {
    filter.deny(EOPNOTSUPP, "ioctl", {match_int(1, request)});
  }
  constexpr uint64_t kIoctlTypeMask = _IOC_TYPEMASK << _IOC_TYPESHIFT, kF2fs = 0xf5 << _IOC_TYPESHIFT;
  filter.deny(EOPNOTSUPP, "ioctl", {match_bits(1, kIoctlTypeMask, kF2fs)});
}

void deny_group_and_user_priorities(FilterBuilder& filter) {
  for (const char* syscall_name : {"setpriority", "ioprio_set"}) {
    const int task_selector = get_task_selector(syscall_name);
    for (const int group_or_user_selector : {task_selector + 1, task_selector + 2})
      filter.deny(EPERM, syscall_name, {match_int(0, group_or_user_selector)});
  }
}

}  // namespace

void deny_without_namespaces(FilterBuilder& filter, unsigned variant) {
  deny_network_bypasses(filter);
  deny_modifying_ioctls(filter);
  deny_group_and_user_priorities(filter);
  // A user has every capability in the namespaces of the user's own containers.
  filter.deny(EPERM, "setns");
  filter.deny(ENOSYS,
              "mq_open mq_unlink mq_timedsend mq_timedsend_time64 mq_timedreceive mq_timedreceive_time64 "
              "mq_notify mq_getsetattr");
  // A broker without capabilities cannot read a non-dumpable caller's memory, so PR_SET_DUMPABLE(0) succeeds
  // without effect.
  constexpr int kSetDumpable = 4;
  filter.deny(0, "prctl", {match_int(0, kSetDumpable), match_int(1, 0)});
  if (!has_variant_flags(variant, kWithoutSignalScope)) return;
  // These syscalls identify their target by an fd or through memory, either of which could change after the
  // check.
  filter.deny(ENOSYS, "pidfd_send_signal");
  filter.deny(EPERM, "fcntl fcntl64", {match_int(1, F_SETOWN_EX)});
  for (const uint64_t request : {FIOSETOWN, SIOCSPGRP}) filter.deny(EPERM, "ioctl", {match_int(1, request)});
}

}  // namespace cordon
