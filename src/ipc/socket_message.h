// The msghdr for sendmsg and recvmsg: one buffer plus SCM_RIGHTS fds.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cstring>
#include <vector>

#include "ipc/channel.h"

namespace cordon {

class SocketMessage {
 public:
  // Prepares a message for recvmsg.
  SocketMessage(void* bytes, size_t size) : data_{bytes, size} {
    header.msg_iov = &data_;
    header.msg_iovlen = 1;
    header.msg_control = control_.data();
    header.msg_controllen = control_.size();
  }

  // Prepares a message for sendmsg.
  SocketMessage(std::string& bytes, const std::vector<int>& fds) : SocketMessage(bytes.data(), bytes.size()) {
    header.msg_controllen = fds.empty() ? 0 : CMSG_SPACE(fds.size() * sizeof(int));
    if (fds.empty()) {
      header.msg_control = nullptr;
      return;
    }
    cmsghdr* rights = CMSG_FIRSTHDR(&header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(fds.size() * sizeof(int));
    std::memcpy(CMSG_DATA(rights), fds.data(), fds.size() * sizeof(int));
  }
  SocketMessage(const SocketMessage&) = delete;

  // Call once, after a successful recvmsg.
  std::vector<Fd> take_fds() const {
    std::vector<Fd> fds;
    const cmsghdr* rights = CMSG_FIRSTHDR(&header);
    if (rights == nullptr || rights->cmsg_type != SCM_RIGHTS) return fds;
    for (size_t at = 0; at < rights->cmsg_len - CMSG_LEN(0); at += sizeof(int)) {
      int raw = -1;
      std::memcpy(&raw, CMSG_DATA(rights) + at, sizeof raw);
      fds.emplace_back(raw);
    }
    return fds;
  }

  msghdr header{};

 private:
  iovec data_;
  // One extra slot is for the channel's acknowledgement pipe on macOS.
  alignas(cmsghdr) std::array<char, CMSG_SPACE((Channel::kMaxFds + 1) * sizeof(int))> control_{};
};

}  // namespace cordon
