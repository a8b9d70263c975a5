#include "cli/journal/patch.h"

#include <git2.h>

#include <memory>

#include "base/error.h"
#include "base/text.h"

namespace cordon::journal {
namespace {

void check_diff_result(const char* function_name, int result) {
  if (result < 0) fail("{} failed with code {}", function_name, result);
}

std::string_view remove_newline(std::string_view text) {
  return text.ends_with('\n') ? text.substr(0, text.size() - 1) : text;
}

}  // namespace

void print_hunks(PagedOutput& output, std::string_view old_text, std::string_view new_text) {
  static const int kInitResult = git_libgit2_init();
  check_diff_result("git_libgit2_init", kInitResult);
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
  git_patch* raw_patch = nullptr;
  check_diff_result("git_patch_from_buffers",
                    git_patch_from_buffers(&raw_patch, old_text.data(), old_text.size(), nullptr,
                                           new_text.data(), new_text.size(), nullptr, &options));
  const std::unique_ptr<git_patch, void (*)(git_patch*)> patch(raw_patch, git_patch_free);
  for (size_t hunk_index = 0; hunk_index < git_patch_num_hunks(patch.get()); ++hunk_index) {
    const git_diff_hunk* hunk = nullptr;
    size_t line_count = 0;
    check_diff_result("git_patch_get_hunk", git_patch_get_hunk(&hunk, &line_count, patch.get(), hunk_index));
    output.print_content(remove_newline({hunk->header, hunk->header_len}), Color::cyan);
    for (size_t line_index = 0; line_index < line_count; ++line_index) {
      const git_diff_line* line = nullptr;
      check_diff_result("git_patch_get_line_in_hunk",
                        git_patch_get_line_in_hunk(&line, patch.get(), hunk_index, line_index));
      const char origin = line->origin;
      if (origin != '+' && origin != '-' && origin != ' ') {
        output.print_line("\\ No newline at end of file");
        continue;
      }
      output.print_content(origin + std::string(remove_newline({line->content, line->content_len})),
                           origin == '+'   ? Color::green
                           : origin == '-' ? Color::red
                                           : Color::none);
    }
  }
}

std::string format_patch_path(std::string_view prefix, std::string_view path) {
  std::string name = format_text("{}{}", prefix, path);
  if (escape_unprintable(name) == name && name.find_first_of("\"\\") == std::string::npos) return name;
  std::string quoted;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    quoted +=
        byte < ' ' || byte > '~' || c == '"' || c == '\\' ? format_text("\\{:03o}", byte) : std::string(1, c);
  }
  return format_text("\"{}\"", quoted);
}

}  // namespace cordon::journal
