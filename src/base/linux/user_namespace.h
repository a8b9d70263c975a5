// Writes the UID and GID maps of a user namespace that the calling process has just created.
#pragma once

#include <sys/types.h>

namespace cordon {

struct UserIdentity {
  uid_t uid;
  gid_t gid;
};

// Maps `outer_ids` to the same values inside the namespace. Returns false, with errno set, on failure.
bool write_id_maps(UserIdentity outer_ids);

}  // namespace cordon
