// The interface that receives what happened to one command: `Report` collects the events, and libcordon
// passes them to the embedder's callbacks.
#pragma once

#include <string>

#include "policy/events.h"

namespace cordon {

class EventSink {
 public:
  virtual ~EventSink() = default;

  virtual void add_denial(const Denial& denial) = 0;
  virtual void add_notice(std::string line) = 0;
  // Adds a line that explains why cordon has overridden the command's exit status. It is never omitted.
  virtual void add_error(std::string line) = 0;
};

}  // namespace cordon
