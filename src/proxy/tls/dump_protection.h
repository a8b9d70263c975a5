// Protects this process's memory from core dumps and from the user's debuggers.
#pragma once

namespace cordon::tls {

void disable_memory_dumps();

}  // namespace cordon::tls
