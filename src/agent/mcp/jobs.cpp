#include "agent/mcp/jobs.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/format.h"

namespace cordon::mcp {
namespace {

// Each job uses three fds, and RLIMIT_NOFILE is usually 1,024.
constexpr size_t kMaxJobs = 256;
constexpr size_t kMaxOrphanedPipes = 128;

constexpr const char* kSessionChoice = "yes, for this session";
constexpr const char* kAlwaysChoice = "always";

struct JobPrompt {
  ChoicePrompt prompt;
  std::function<void(Job&, const std::optional<std::string>& choice)> on_choice;
};

JobPrompt build_host_prompt(const AccessPrompt& host_prompt) {
  const auto* host_access = std::get_if<HostAccess>(&host_prompt.subject);
  return {{format_text("A sandboxed command wants {}. Allow {}? \"{}\" saves that in {}.",
                       host_prompt.describe_request(),
                       host_access != nullptr ? host_access->target.host.name + ", on every port"
                                              : "such uses of that key",
                       kAlwaysChoice, escape_unprintable(host_prompt.settings_file)),
           {"no", kSessionChoice, kAlwaysChoice}},
          [host_prompt](Job& job, const std::optional<std::string>& choice) {
            job.answer_prompt(host_prompt, !choice                    ? PromptAnswer::unavailable
                                           : choice == kAlwaysChoice  ? PromptAnswer::always
                                           : choice == kSessionChoice ? PromptAnswer::this_run
                                                                      : PromptAnswer::no);
          }};
}

JobPrompt build_request_prompt(const AccessPrompt& request_prompt) {
  return {{format_text("A sandboxed command wants {}. Allow this one request?",
                       request_prompt.describe_request()),
           {"no", "yes"}},
          [request_prompt](Job& job, const std::optional<std::string>& choice) {
            job.answer_prompt(request_prompt, !choice           ? PromptAnswer::unavailable
                                              : choice == "yes" ? PromptAnswer::this_run
                                                                : PromptAnswer::no);
          }};
}

std::optional<JobPrompt> get_pending_prompt(const Job& job) {
  if (const auto& prompt = job.prompt())
    return std::holds_alternative<HttpRequestAccess>(prompt->subject) ? build_request_prompt(*prompt)
                                                                      : build_host_prompt(*prompt);
  Strings lines = job.format_update_prompt();
  if (lines.empty()) return std::nullopt;
  for (std::string& line : lines) line = escape_unprintable(line);
  return JobPrompt{{join(lines, "\n"), {"no", "yes"}},
                   [](Job& target_job, const std::optional<std::string>& choice) {
                     target_job.answer_update_prompt(choice == "yes");
                   }};
}

}  // namespace

void JobTable::reserve_slot() {
  if (slots_.size() < kMaxJobs) return;
  const auto unread = std::ranges::find_if(
      slots_, [](const Slot& slot) { return slot.job->has_ended() && !slot.pending_request; });
  if (unread == slots_.end())
    fail("not run: {} commands are running, which is the limit; stop one", kMaxJobs);
  prompts_.cancel_prompt(unread->prompt_id);
  slots_.erase(unread);
}

void JobTable::add_job(std::unique_ptr<Job> job, const Request& request, const BashArguments& arguments,
                       Strings notices) {
  const std::string id = std::to_string(++started_count_);
  slots_.push_back(
      {id, std::move(job), request, arguments.call.directory, arguments.in_background, std::move(notices)});
  if (!arguments.in_background) {
    slots_.back().pending_request = request;
    return;
  }
  // A late cancellation of `request` must not cancel this job's prompts.
  slots_.back().initial_request.id = {};
  send_result(request,
              build_tool_result("", {format_text("running in the background with id \"{}\"", id)}, false));
}

JobTable::Slot& JobTable::get_background_slot(const std::string& id) {
  const auto found = std::ranges::find(slots_, id, &Slot::id);
  if (found == slots_.end() || !found->in_background || found->is_done) {
    fail("no background command has the id \"{}\"; an id expires once its final result has been read", id);
  }
  return *found;
}

void JobTable::read_job(const Request& request, const JobArguments& arguments) {
  Slot& slot = get_background_slot(arguments.id);
  if (slot.pending_request) send_job_result(slot);
  slot.pending_request = request;
  slot.reply_deadline = Clock::now() + arguments.wait_timeout;
}

void JobTable::stop_job(const Request& request, const JobArguments& arguments) {
  read_job(request, arguments);
  Slot& slot = get_background_slot(arguments.id);
  slot.reply_deadline = Clock::time_point::max();
  slot.job->stop("stopped");
}

void JobTable::cancel_request(const Json& request_id) {
  for (Slot& slot : slots_) {
    if (!slot.pending_request || !slot.pending_request->has_id(request_id)) continue;
    slot.pending_request.reset();
    slot.is_done = !slot.in_background;
  }
}

bool JobTable::has_waiting_request() const {
  return std::ranges::any_of(slots_, [](const Slot& slot) { return slot.pending_request.has_value(); });
}

void JobTable::watch(Poller& poller) {
  for (Fd& pipe : orphaned_pipes_) {
    poller.watch_readable(pipe.get(), [&pipe] {
      std::array<char, 64 << 10> discarded;
      if (read(pipe.get(), discarded.data(), discarded.size()) == 0) pipe.reset();
    });
  }
  for (Slot& slot : slots_) slot.job->watch(poller);
}

Clock::time_point JobTable::get_next_deadline() const {
  Clock::time_point earliest = Clock::time_point::max();
  for (const Slot& slot : slots_)
    earliest =
        std::min({earliest, slot.job->deadline(), slot.pending_request ? slot.reply_deadline : earliest});
  return earliest;
}

void JobTable::update_jobs() {
  std::erase_if(orphaned_pipes_, [](const Fd& pipe) { return !pipe; });
  for (Slot& slot : slots_) {
    slot.job->stop_if_timed_out();
    Fd pipe = slot.job->has_ended() ? slot.job->release_pipe() : Fd();
    if (pipe) orphaned_pipes_.push_back(std::move(pipe));
    if (orphaned_pipes_.size() > kMaxOrphanedPipes) orphaned_pipes_.erase(orphaned_pipes_.begin());
  }
}

void JobTable::flush_replies() {
  for (Slot& slot : slots_) {
    if (!slot.is_done) update_prompt(slot);
    if (slot.pending_request && (slot.job->has_ended() || Clock::now() >= slot.reply_deadline)) {
      slot.is_done = slot.job->has_ended();
      send_job_result(slot);
    }
    if (slot.is_done) prompts_.cancel_prompt(slot.prompt_id);
  }
  slots_.remove_if([](const Slot& slot) { return slot.is_done; });
}

void JobTable::update_prompt(Slot& slot) {
  const std::optional<JobPrompt> job_prompt = get_pending_prompt(*slot.job);
  // A stateless client retries with the prompt id to get its result, even if the prompt is obsolete.
  const bool is_stateless = slot.initial_request.is_stateless;
  if (!is_stateless && (!job_prompt || job_prompt->prompt.message != slot.prompt_text))
    prompts_.cancel_prompt(std::exchange(slot.prompt_id, {}));
  if (!job_prompt || !slot.prompt_id.empty()) return;
  const Request request = is_stateless ? slot.pending_request.value_or(Request()) : slot.initial_request;
  if (!request.can_elicit) return job_prompt->on_choice(*slot.job, std::nullopt);
  if (is_stateless) slot.pending_request.reset();
  slot.prompt_text = job_prompt->prompt.message;
  slot.prompt_id = prompts_.send_prompt(request, job_prompt->prompt,
                                        [this, id = slot.id, answer = job_prompt->on_choice](
                                            const Request& current_request, const auto& choice) {
                                          const auto owner_slot = std::ranges::find(slots_, id, &Slot::id);
                                          if (owner_slot == slots_.end()) return;
                                          owner_slot->prompt_id.clear();
                                          if (current_request.is_stateless)
                                            owner_slot->pending_request = current_request;
                                          answer(*owner_slot->job, choice);
                                        });
}

void JobTable::send_job_result(Slot& slot) {
  const std::optional<Request> pending_request = std::exchange(slot.pending_request, {});
  if (!pending_request) return;
  Job& job = *slot.job;
  Strings messages = job.has_denials() ? std::exchange(slot.notices, {}) : Strings();
  if (slot.in_background) {
    messages.emplace_back(job.has_ended() ? "it has ended" : "it is still running");
  } else if (auto directory = job.get_final_directory(); directory && *directory != slot.initial_directory) {
    // A command that did not change directory must not undo the `cd` of a concurrent command.
    new_directory_ = std::move(directory);
  }
  send_result(*pending_request, job.take_result(std::move(messages)));
}

}  // namespace cordon::mcp
