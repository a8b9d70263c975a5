// The running commands, and the MCP requests that wait for their results.
#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/mcp/client.h"
#include "agent/mcp/job.h"

namespace cordon::mcp {

class JobTable {
 public:
  explicit JobTable(PendingPrompts& prompts) : prompts_(prompts) {}

  // Call before starting a command. Evicts a finished job if the table is full, and throws if there is none.
  void reserve_slot();

  // `request` receives its result when the job ends, or immediately for a background job. `notices` are shown
  // only with a denial, which they may explain.
  void add_job(std::unique_ptr<Job> job, const Request& request, const BashArguments& arguments,
               Strings notices);

  // Both functions throw if `arguments.id` identifies no background job.
  void read_job(const Request& request, const JobArguments& arguments);
  void stop_job(const Request& request, const JobArguments& arguments);

  void cancel_request(const Json& request_id);
  bool has_waiting_request() const;

  // The server's loop calls `watch` before each `Poller::wait`, and `update_jobs` right after each
  // `Poller::dispatch`, with no other method in between. `update_jobs` enforces timeouts, and `flush_replies`
  // sends the prompts and results that are due.
  void watch(Poller& poller);
  Clock::time_point get_next_deadline() const;
  void update_jobs();
  void flush_replies();

  // Returns and clears the directory that the last foreground command changed to.
  std::optional<std::string> take_new_directory() { return std::exchange(new_directory_, {}); }

 private:
  struct Slot {
    std::string id;
    std::unique_ptr<Job> job;
    Request initial_request;
    std::string initial_directory;
    bool in_background;
    Strings notices;
    std::optional<Request> pending_request;
    Clock::time_point reply_deadline = Clock::time_point::max();
    std::string prompt_id;    // The id of the pending prompt.
    std::string prompt_text;  // The text of the pending prompt.
    bool is_done = false;
  };

  Slot& get_background_slot(const std::string& id);
  void update_prompt(Slot& slot);

  void send_job_result(Slot& slot);

  PendingPrompts& prompts_;
  std::list<Slot> slots_;
  // Drained, so that a command's background processes neither block nor get SIGPIPE.
  std::vector<Fd> orphaned_pipes_;
  std::optional<std::string> new_directory_;
  unsigned long started_count_ = 0;
};

}  // namespace cordon::mcp
