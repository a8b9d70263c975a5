// The paths that have been touched, as a tree that follows renames. Renaming a directory moves one node, so
// its cost does not depend on the directory's contents.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace cordon::journal {

class PathTree {
 public:
  struct Node {
    std::map<std::string, Node*, std::less<>> children;
    std::string origin;           // The node's original path, once it has been detached.
    std::optional<size_t> index;  // Into a list of the caller's.
    bool is_new = false;          // It did not exist originally.
  };

  // Creates the node and its ancestors as needed. References to nodes stay valid.
  Node& get_node(std::string_view path);

  // Returns the original path of what is now at `path`. Below a new directory, that is `path` itself.
  std::string find_origin(std::string_view path) const;

  // Removes the subtree at `path`, and returns its root.
  Node& detach(std::string_view path);
  // Replaces the subtree at `path`.
  void attach(std::string_view path, Node& node);
  void rename(std::string_view from, std::string_view to, bool is_exchange);
  Node& create_node() { return nodes_.emplace_back(); }

  // Calls `visit` for each attached node that has an index, a directory's entries together.
  void visit_nodes(const std::function<void(const std::string& path, size_t index)>& visit) const;

 private:
  std::deque<Node> nodes_{1};  // The root is first.
};

}  // namespace cordon::journal
