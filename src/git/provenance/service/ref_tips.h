// Reads the object ids that a repository's refs point to. A sandboxed command controls these files, so the
// reader accepts everything that git could parse as an id, and reports when the result may be incomplete.
#pragma once

#include "base/fd.h"
#include "base/text.h"

namespace cordon::provenance {

struct RefTips {
  Strings ids;              // The ids most likely to be parents of new commits come last.
  bool is_complete = true;  // False if a ref could not be read, or could still change without being detected.
};

RefTips read_ref_tips(const Fd& common_directory);

}  // namespace cordon::provenance
