// Finds the id of a JSON-RPC request that cannot be parsed, because it is too large, too deeply nested or not
// valid UTF-8. A client matches an error to its request by that id, and otherwise waits until its timeout.
#pragma once

#include <string>
#include <string_view>

#include "base/json.h"

namespace cordon::mcp {

class RequestIdScanner {
 public:
  // Consumes the next bytes of one message, in constant memory.
  void scan(std::string_view bytes);

  // Returns the top-level "id" if the message also has a "method", and otherwise a null value.
  Json get_id() const;

 private:
  void end_member();

  std::string member_;  // The start of the current top-level member, without whitespace between its tokens.
  std::string id_text_;
  long depth_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
  bool has_method_ = false;
};

}  // namespace cordon::mcp
