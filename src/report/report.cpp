#include "report/report.h"

#include <fnmatch.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/json.h"
#include "base/paths.h"
#include "policy/remedies.h"

namespace cordon {
namespace {

// Applies separately to routine and other denials, so that routine denials cannot displace the others.
constexpr size_t kMaxDenials = 10000;
constexpr size_t kMaxNotices = 40;
constexpr size_t kMaxGroups = 8;
constexpr size_t kMaxTargetsPerGroup = 3;
constexpr size_t kMaxTargetLength = 300;

// Denials with the same access type, rule and origin.
using DenialGroup = std::vector<const Denial*>;

std::vector<DenialGroup> group_by_rule(const std::vector<Denial>& denials, bool include_routine) {
  std::vector<DenialGroup> groups;
  std::map<std::tuple<Access, std::string_view, std::string_view>, size_t> index;
  for (const Denial& denial : denials) {
    if (denial.decision.is_routine && !include_routine) continue;
    const auto [position, is_new] =
        index.try_emplace({denial.access, denial.decision.rule, denial.decision.origin}, groups.size());
    (is_new ? groups.emplace_back() : groups[position->second]).push_back(&denial);
  }
  std::stable_partition(groups.begin(), groups.end(),
                        [](const DenialGroup& group) { return !group.front()->decision.is_routine; });
  return groups;
}

// Removes each denial whose target is below another denial's target: the directory's entry makes it
// redundant.
void remove_descendant_targets(DenialGroup& group) {
  std::unordered_set<std::string_view> targets;
  for (const Denial* denial : group) targets.insert(denial->target);
  std::erase_if(group, [&](const Denial* denial) {
    for (auto ancestor = get_parent_directory(denial->target); ancestor.size() > 1;
         ancestor = get_parent_directory(ancestor)) {
      if (targets.contains(ancestor)) return true;
    }
    return false;
  });
}

// Moves the first denial of each directory to the front, so that a program's attempts in one directory cannot
// displace the denial elsewhere that made it fail.
void prefer_distinct_directories(DenialGroup& group) {
  std::unordered_set<std::string_view> directories;
  DenialGroup firsts, others;
  for (const Denial* denial : group)
    (directories.insert(get_parent_directory(denial->target)).second ? firsts : others).push_back(denial);
  firsts.append_range(others);
  group = std::move(firsts);
}

std::string find_common_directory(const DenialGroup& group) {
  std::string_view directory = get_parent_directory(group.front()->target);
  for (const Denial* denial : group) {
    while (directory.size() > 1 && !is_below(denial->target, directory))
      directory = get_parent_directory(directory);
  }
  return std::string(directory);
}

std::string shorten_target(const std::string& target, std::string_view home) {
  const std::string text = abbreviate_home(target, home);
  return text.size() <= kMaxTargetLength ? text : "..." + text.substr(text.size() - kMaxTargetLength);
}

}  // namespace

std::string describe_denial(const Denial& denial, std::string_view home) {
  const AccessDecision& decision = denial.decision;
  return format_text("denied {} {}: {} ({}){}{}", get_access_name(denial.access),
                     shorten_target(denial.target, home), decision.rule, decision.origin,
                     decision.remedy.empty() ? "" : "; to allow it, ",
                     decision.remedy.substr(0, 2 * kMaxTargetLength));
}

Report::Report(const Config& config, const Strings& arguments, std::string advice_on_denial)
    : home_(config.directories.home),
      advice_(std::move(advice_on_denial)),
      uses_srt_settings_(config.files.allows_only_listed_writes()) {
  const std::string command = join(arguments, " ");
  for (const IgnoredViolationSetting& setting : config.sandbox.list_ignored_violations()) {
    if (setting.command_pattern() != "*" && !command.contains(setting.command_pattern())) continue;
    const std::string& text = setting.target_pattern();
    ignored_texts_.push_back(text.starts_with("~/") ? home_ + text.substr(1) : text);
  }
}

bool Report::is_ignored(const Denial& denial) const {
  return std::ranges::any_of(ignored_texts_, [&](const std::string& text) {
    return denial.target.contains(text) || fnmatch(text.c_str(), denial.target.c_str(), 0) == 0;
  });
}

void Report::write_event(const Denial& denial) {
  const Json event = Json::object({{"event", Json::string("denial")},
                                   {"access", Json::string(get_access_name(denial.access))},
                                   {"target", Json::string(denial.target)},
                                   {"rule_id", Json::string(get_rule_name(denial.decision.rule_id))},
                                   {"rule", Json::string(denial.decision.rule)},
                                   {"origin", Json::string(denial.decision.origin)},
                                   {"remedy", Json::string(denial.decision.remedy)}});
  if (write_all(events_.get(), to_json(event) + "\n")) return;
  events_error_ = format_text("the events file is incomplete: {}", strerror(errno));
  events_.reset();
}

void Report::add_denial(const Denial& denial) {
  const bool is_routine = denial.decision.is_routine;
  if ((is_routine ? routine_denial_count_ : denials_.size() - routine_denial_count_) >= kMaxDenials ||
      is_ignored(denial))
    return;
  if (!seen_
           .insert(
               format_text("{} {} {}", get_access_name(denial.access), denial.target, denial.decision.rule))
           .second)
    return;
  denials_.push_back(denial);
  if (uses_srt_settings_) denials_.back().decision.remedy = convert_remedy_for_srt(denial.decision.remedy);
  routine_denial_count_ += is_routine ? 1 : 0;
  if (events_) write_event(denials_.back());
}

void Report::add_notice(std::string line) {
  if (std::ranges::contains(notices_, line)) return;
  if (notices_.size() < kMaxNotices) return notices_.push_back(std::move(line));
  // The last notice is always shown, since that is the one that names an exceeded limit.
  notices_.back() = std::move(line);
  ++omitted_notice_count_;
}

Strings Report::format_lines(bool has_failed) const {
  Strings lines = notices_;
  if (omitted_notice_count_ > 0) lines.push_back(format_text("and {} more notices", omitted_notice_count_));
  std::vector<DenialGroup> groups = group_by_rule(denials_, has_failed);
  for (size_t group_index = 0; group_index < std::min(groups.size(), kMaxGroups); ++group_index) {
    DenialGroup& group = groups[group_index];
    remove_descendant_targets(group);
    if (group.size() > kMaxTargetsPerGroup) prefer_distinct_directories(group);
    for (size_t denial_index = 0; denial_index < std::min(group.size(), kMaxTargetsPerGroup);
         ++denial_index) {
      lines.push_back(describe_denial(*group[denial_index], home_));
    }
    if (group.size() <= kMaxTargetsPerGroup) continue;
    const std::string directory = find_common_directory(group);
    lines.push_back(format_text("  and {} more by that rule{}", group.size() - kMaxTargetsPerGroup,
                                directory.size() > 1 ? ", all in " + shorten_target(directory, home_) : ""));
  }
  if (groups.size() > kMaxGroups) {
    lines.push_back(
        format_text("and denials by {} more rules; --events FILE lists all", groups.size() - kMaxGroups));
  }
  if (!events_error_.empty()) lines.push_back(events_error_);
  if (has_failed && !groups.empty() && !advice_.empty()) lines.push_back(advice_);
  lines.insert(lines.end(), errors_.begin(), errors_.end());
  return lines;
}

void Report::print_lines(bool has_failed, bool quiet) const {
  for (const std::string& line : quiet ? errors_ : format_lines(has_failed)) print_error(line);
}

}  // namespace cordon
