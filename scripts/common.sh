# shellcheck shell=bash
# What build, demo, test and bench share. They run from the checkout's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# The tests and the docs name paths under target/, whatever the user's Cargo settings say.
export CARGO_TARGET_DIR=$PWD/target
PATH=$PWD/node_modules/.bin:$PATH
# Git Bash would take these flags of esbuild for lists of paths.
export MSYS2_ARG_CONV_EXCL='--external:;--alias:'

need() { PATH=$(scripts/setup "$@"); }

# run_steps "ALL STEPS" [CHOSEN]...: calls step_NAME for each chosen step, or for all of them.
run_steps() {
  local all=$1 step
  shift
  for step in "$@"; do
    if ! declare -F "step_$step" >/dev/null; then
      echo "usage: $0 [${all// /|}]..." >&2
      exit 2
    fi
  done
  local chosen=${*:-$all}
  for step in $chosen; do
    echo "== $(basename "$0"): $step"
    "step_$step"
  done
}
