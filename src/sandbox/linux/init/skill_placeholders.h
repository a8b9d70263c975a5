// Removes the empty files and directories that were placeholders for skills while a command unpacked or
// installed them. Init does this, since it survives a kill of the supervisor.
#pragma once

#include <ctime>
#include <string>
#include <vector>

#include "base/fd.h"
#include "policy/events.h"

namespace cordon {

class SkillPlaceholders {
 public:
  // `name` is the root of a placeholder tree in the directory `parent`, which may be renamed later.
  void add_tree(Fd parent, std::string name, CommandId command);

  // Removes the placeholders of all commands except `running`.
  void remove_finished(const CommandIds& running);

 private:
  struct Tree {
    Fd parent;
    std::string name;
    CommandId command;
  };
  std::vector<Tree> trees_;
};

}  // namespace cordon
