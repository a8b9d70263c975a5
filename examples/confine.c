/* usage: confine PROGRAM ARG... | cat
 * Runs a program in the sandbox and prints the denials.
 * Build: cc confine.c $(pkg-config --cflags --libs cordon) */
#include <cordon/cordon.h>
#include <stdio.h>
#include <stdlib.h>

static void print_denial(void* stream, const cordon_denial* denial) {
  fprintf(stream, "denied %s %s: %s\n", denial->access, denial->target, denial->rule);
}

int main(int argc, char** argv) {
  const int streams[] = {-1, 1, 1};
  const cordon_request request = {.arguments = (const char* const*)argv + (argc > 0),
                                  .streams = streams,
                                  .on_denial = print_denial,
                                  .context = stderr};
  char* error = NULL;

  cordon_policy* policy = cordon_policy_load(".", NULL, &error);
  cordon_session* session = policy ? cordon_session_open(policy, NULL, &error) : NULL;
  cordon_command* command = session ? cordon_start(session, &request, &error) : NULL;
  const int status = command ? cordon_wait(command, &error) : -1;
  if (status < 0) fprintf(stderr, "confine: %s\n", error ? error : "out of memory");

  free(error);
  cordon_command_free(command);
  cordon_session_close(session);
  cordon_policy_free(policy);
  return status < 0 ? 125 : status;
}
