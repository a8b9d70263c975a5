#include "journal/path_tree.h"

#include <ranges>
#include <vector>

#include "base/paths.h"

namespace cordon::journal {

PathTree::Node& PathTree::get_node(std::string_view path) {
  Node* node = &nodes_.front();
  for (const auto component : std::views::split(path, '/')) {
    const std::string_view name(component);
    if (name.empty()) continue;
    const auto found = node->children.find(name);
    node = found != node->children.end() ? found->second
                                         : node->children.emplace(name, &create_node()).first->second;
  }
  return *node;
}

std::string PathTree::find_origin(std::string_view path) const {
  const Node* node = &nodes_.front();
  std::string_view base;
  std::string_view suffix = path;
  for (const auto component : std::views::split(path, '/')) {
    const std::string_view name(component);
    if (name.empty()) continue;
    const auto found = node->children.find(name);
    if (found == node->children.end()) break;
    node = found->second;
    if (!node->is_new && node->origin.empty()) continue;
    base = node->is_new ? "" : std::string_view(node->origin);
    suffix = node->is_new ? path : path.substr(name.data() + name.size() - path.data());
  }
  return std::string(base).append(suffix);
}

PathTree::Node& PathTree::detach(std::string_view path) {
  Node& node = get_node(path);
  node.origin = find_origin(path);
  get_node(get_parent_directory(path)).children.erase(std::string(get_basename(path)));
  return node;
}

void PathTree::attach(std::string_view path, Node& node) {
  get_node(get_parent_directory(path)).children.insert_or_assign(std::string(get_basename(path)), &node);
}

void PathTree::rename(std::string_view from, std::string_view to, bool is_exchange) {
  Node& node = detach(from);
  if (is_exchange) attach(from, detach(to));
  attach(to, node);
}

void PathTree::visit_nodes(const std::function<void(const std::string&, size_t)>& visit) const {
  std::vector<std::pair<std::string, const Node*>> directories{{"/", &nodes_.front()}};
  while (!directories.empty()) {
    const auto [directory, node] = std::move(directories.back());
    directories.pop_back();
    for (const auto& [name, child] : node->children) {
      std::string path = join_path(directory, name);
      if (child->index) visit(path, *child->index);
      if (!child->children.empty()) directories.emplace_back(std::move(path), child);
    }
  }
}

}  // namespace cordon::journal
