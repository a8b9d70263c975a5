// The stack for a CLONE_VM child, which shares its parent's memory.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"

namespace cordon {

class CloneStack {
 public:
  CloneStack()
      : base_(mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0)) {
    if (base_ == MAP_FAILED || mprotect(base_, getpagesize(), PROT_NONE) != 0)
      fail_errno("allocate a stack for clone");
  }
  ~CloneStack() { munmap(base_, kSize); }
  CloneStack(const CloneStack&) = delete;
  CloneStack& operator=(const CloneStack&) = delete;

  void* top() const { return static_cast<char*>(base_) + kSize; }

 private:
  // The usual main stack size; init and the broker run on copies of this stack.
  static constexpr size_t kSize = 8 << 20;
  void* base_;
};

}  // namespace cordon
