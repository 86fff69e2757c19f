say() { printf '%s\n' "$@"; }
stop() { printf '%s\n' "$@" >&2; exit 1; }
# What AWS answers can hold text that other people wrote, so it is shown without control characters.
tame() { say "$1" | LC_ALL=C tr -c '[:print:]\n' '?'; }

# call COMMAND...: runs it, and leaves what it printed in $output and $error.
call() {
  output=$("$@" </dev/null 2>"$errors")
  local status=$?
  error=$(<"$errors")
  return "$status"
}

# failed_with 'CODE...': did the last call fail with one of these error codes?
failed_with() {
  local pattern='(An error occurred|Error from server) \(([^) ]+)\)'
  [[ $error =~ $pattern && " $1 " == *" ${BASH_REMATCH[2]} "* ]]
}

# A check is a CLAIM, and a READ that lists what contradicts the claim.
# look CLAIM READ...: 0 if the claim holds, 1 if it does not, 2 if the read failed and so proves nothing.
look() {
  local empty='^[[:space:]]*\[[[:space:]]*][[:space:]]*$'
  call "${@:2}" || return 2
  [[ $output =~ $empty ]] && return 0
  [[ -n $output ]] && return 1
  error='The read printed nothing.'
  return 2
}

blind() { stop "Stopped. Could not check: $1" "$(tame "$error")"; }

holds() {
  look "$@"
  local status=$?
  ((status < 2)) || blind "$1"
  return "$status"
}

require() {
  holds "$@" || stop "Stopped. This does not hold: $1" 'Found:' "$(tame "$output")" \
    'Diagnose again for a plan that fits what is there now.'
}

await() {
  local polls=0 failures=0 deadline=$((SECONDS + 90 * 60))
  until look "$@"; do
    if (($? == 2)); then ((++failures < 5)) || blind "$1"; else failures=0; fi
    ((polls > 0)) || say "  Waiting until: $1"
    ((++polls <= 540 && SECONDS < deadline)) ||
      stop "Stopped after 90 minutes of waiting until: $1" 'Run this again to wait longer, or diagnose again.'
    sleep 10
  done
}

# run 'CODE...' COMMAND...: makes a change. The error codes mean that it has been made already.
run() {
  say "  + ${*:2}"
  call "${@:2}" && return
  failed_with "$1" || stop 'Stopped. The command failed:' "$(tame "$error")"
  say '  Already done.'
}

confirm() {
  local answer=
  printf '  %s\n' "$@"
  printf '  Type y to go on: '
  read -r answer
  say ''
  [[ $answer == y ]] || stop 'Stopped. That step was not confirmed.'
}

# in_account ACCOUNT READ...
in_account() {
  call "${@:2}" || blind 'which account these credentials are for'
  [[ $output == "$1" ]] ||
    stop "Stopped. This plan is for account $1, but these credentials are for account $(tame "$output")."
}

if [[ $- == *i* ]]; then
  say 'Nothing was run. Save this script to a file, read it, and run that with bash.'
else
  set -u
  export AWS_PAGER='' AWS_CLI_AUTO_PROMPT=off
  errors=$(mktemp) || exit 1
  trap 'rm -f "$errors"' EXIT
  main
fi
