# shellcheck shell=bash
# `. scripts/env.sh`, in bash or zsh, installs what is missing and puts the tools on this shell's PATH.
# It takes the arguments of scripts/setup, which runs apart so that a failure cannot end your shell.
tickwire_path=$("$(dirname "${BASH_SOURCE[0]:-$0}")/setup" "$@") && export PATH="$tickwire_path" && unset tickwire_path
