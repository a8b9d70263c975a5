# shellcheck shell=bash
# Claude Code's shell, bash or zsh, sources this with cordon's command line as the arguments. The script
# passes the user's aliases and functions to the sandboxed shell, then changes to that shell's final working
# directory. It runs outside the sandbox, so each builtin has a backslash to prevent alias expansion.

__cordon_print_definitions() {
  if [[ -n ${ZSH_VERSION-} ]]; then
    \builtin typeset -f
    \builtin alias -L
    # shellcheck disable=SC2046 # Word splitting yields one argument per option.
    \builtin printf 'builtin setopt %s\n' $(\builtin setopt)
  else
    # Aliases are expanded only once the options are set, and a function may need extglob to be parsed.
    \builtin echo 'shopt -s extglob'
    \builtin alias -p
    \builtin declare -f
    \builtin echo '{'
    \builtin shopt -p
    \builtin echo '}'
  fi
}

__cordon_status=0
{ __cordon_directory=$(__cordon_print_definitions | "$@" ${ZSH_VERSION:+--zsh} 3>&1 >&4 4>&-) || __cordon_status=$?; } 4>&1
if [[ -n $__cordon_directory ]]; then
  # With -q, zsh runs no chpwd function, which could load the project's code.
  \builtin cd ${ZSH_VERSION:+-q} -- "$__cordon_directory" 2>/dev/null || \builtin true
fi
\builtin return "$__cordon_status"
