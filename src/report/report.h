// Collects denials, appends them to the events file as they occur, and formats the report after the command
// exits.
#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "base/fd.h"
#include "policy/events.h"
#include "policy/fs/path_pattern.h"
#include "report/event_sink.h"
#include "settings/config/config.h"

namespace cordon {

// Returns the report line for `denial`.
std::string describe_denial(const Denial& denial, std::string_view home);

class Report : public EventSink {
 public:
  Report() = default;
  // `advice_on_denial` is appended as the last line if the command fails after a denial.
  Report(const Config& config, const Strings& arguments, std::string advice_on_denial);

  void set_events_file(Fd events) { events_ = std::move(events); }
  void add_denial(const Denial& denial) override;
  void add_notice(std::string line) override;
  void add_error(std::string line) override { errors_.push_back(std::move(line)); }

  const std::vector<Denial>& denials() const { return denials_; }

  // Returns the report's lines, unescaped and without the "cordon: " prefix that `print_error` adds.
  Strings format_lines(bool has_failed) const;
  // Writes the lines to stderr. If `quiet` is set, writes only the errors.
  void print_lines(bool has_failed, bool quiet) const;

  // Returns whether `format_lines` includes a denial.
  bool shows_denials(bool has_failed) const {
    return denials_.size() > (has_failed ? 0 : routine_denial_count_);
  }

 private:
  bool is_ignored(const Denial& denial) const;
  void write_event(const Denial& denial);

  std::string home_;
  std::string advice_;
  bool uses_srt_settings_ = false;
  Strings ignored_texts_;
  Fd events_;
  Strings notices_;
  size_t omitted_notice_count_ = 0;
  Strings errors_;
  std::string events_error_;
  std::unordered_set<std::string> seen_;
  std::vector<Denial> denials_;
  size_t routine_denial_count_ = 0;
};

}  // namespace cordon
