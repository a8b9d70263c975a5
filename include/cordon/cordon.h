/* libcordon: runs commands in cordon's sandbox from inside another program.
 *
 * Every function may be called from any thread. None installs a signal handler, changes the working
 * directory or the environment, or writes to a standard stream.
 *
 * On failure a function returns NULL or -1 and, if `error` is not NULL, sets `*error` to a message that the
 * caller frees with free(), or to NULL if out of memory. */
#ifndef CORDON_CORDON_H
#define CORDON_CORDON_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cordon_policy cordon_policy;
typedef struct cordon_session cordon_session;
typedef struct cordon_command cordon_command;

/* Reads the settings that `cordon run` would read in `directory`, which becomes writable. `settings` is NULL
 * or a NULL-terminated list of additional settings, each a file path or JSON text, as for --settings. */
cordon_policy* cordon_policy_load(const char* directory, const char* const* settings, char** error);

/* Returns the notice at `index`, or NULL if `index` is out of range. Notices tell the user about ignored
 * settings, such as grants that are not yet trusted. */
const char* cordon_policy_notice(const cordon_policy* policy, size_t index);
void cordon_policy_free(cordon_policy* policy);

/* Opens a sandbox that persists across commands and starts with the first command. With a `name`, this is
 * the session that `cordon run --session NAME` joins in the policy's directory. If `name` is NULL, the
 * session is private, and ends when it is closed and its commands are freed, or when this process exits.
 * `policy` may be freed after this call. */
cordon_session* cordon_session_open(const cordon_policy* policy, const char* name, char** error);
void cordon_session_close(cordon_session* session);

/* The strings in cordon_denial and cordon_question are valid only during the callback. They are untrusted:
 * the sandboxed command controls part of their content. */
typedef struct cordon_denial {
  const char* access; /* "read", "write", "connect" or "create". */
  const char* target; /* A path, or HOST:PORT. */
  const char* rule;
  const char* origin; /* The rule's source: FILE:LINE, or "built in". */
  const char* remedy; /* The narrowest change that would allow the access. May be empty. */
  int is_routine;     /* Programs routinely attempt this access; relevant only if the command fails. */
} cordon_denial;

typedef struct cordon_question {
  const char* host; /* The answer applies to all ports of this host. */
  uint16_t port;
} cordon_question;

typedef enum cordon_answer {
  CORDON_NO,
  CORDON_FOR_SESSION,
  CORDON_ALWAYS /* Also saved in the project's .claude/settings.local.json. */
} cordon_answer;

/* Zero-initialize the struct, then set the fields that you need. */
typedef struct cordon_request {
  const char* const* arguments;   /* NULL-terminated. The program is looked up in PATH inside the sandbox. */
  const char* const* environment; /* NULL-terminated, or NULL to inherit. Secrets are removed. */
  const char* directory;          /* Working directory, or NULL for the policy's. Grants no access. */
  const int* streams;  /* Three fds, still owned by the caller; -1 is /dev/null. NULL for 0, 1 and 2. */
  uint64_t timeout_ms; /* For each limit, 0 means unlimited. */
  uint64_t memory_bytes;
  uint64_t processes;

  /* Each callback may be NULL. cordon_wait invokes them on its calling thread. */
  void (*on_denial)(void* context, const cordon_denial* denial);
  void (*on_notice)(void* context, const char* line); /* For example, an exceeded limit. */
  cordon_answer (*on_question)(void* context, const cordon_question* question); /* If NULL: denied. */
  void* context;
} cordon_request;

cordon_command* cordon_start(cordon_session* session, const cordon_request* request, char** error);

/* Returns the command's exit status, 128+N if signal N killed it, or 124 on timeout. Only one thread at a
 * time may wait for `command`. */
int cordon_wait(cordon_command* command, char** error);

/* cordon_signal and cordon_stop may be called during cordon_wait, including from a callback. */
void cordon_signal(cordon_command* command, int number); /* Signals the command's process group. */
void cordon_stop(cordon_command* command);               /* Kills the command and its descendants. */

/* Kills the command if it is still running. */
void cordon_command_free(cordon_command* command);

/* The journal of the policy's project, on Linux. The caller frees each returned string with free(). Commands
 * control part of its content. An `id` of 0 means the last command that changed anything. `paths` is NULL, or
 * a NULL-terminated list that selects the changes at or below each path. */

/* Returns the output of `cordon log --json` for the last `max_count` commands, or for all if that is 0. */
char* cordon_log(const cordon_policy* policy, size_t max_count, char** error);

/* Returns the output of `cordon diff`. */
char* cordon_diff(const cordon_policy* policy, uint64_t id, const char* const* paths, char** error);

/* Zero-initialize the struct, then set the fields that you need. */
typedef struct cordon_undo_request {
  uint64_t id;
  const char* const* paths;
  int since; /* As for `cordon undo`. */
  int force;
  /* Must show `plan` to the user, and return nonzero only for their yes. If NULL, the call is a dry run. */
  int (*confirm)(void* context, const char* plan);
  void* context;
} cordon_undo_request;

typedef enum cordon_undo_result {
  CORDON_UNDONE,   /* Also if nothing was left to undo. */
  CORDON_CONFLICT, /* Nothing was changed. The output says why. */
  CORDON_DECLINED  /* Nothing was changed. The output is the plan. */
} cordon_undo_result;

/* Returns a cordon_undo_result. If `output` is not NULL, sets `*output` to what `cordon undo` would print.
 * After a failure the undo may be incomplete; the same call then completes it. */
int cordon_undo(const cordon_policy* policy, const cordon_undo_request* request, char** output, char** error);

#ifdef __cplusplus
}
#endif

#endif
