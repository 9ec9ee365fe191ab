# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Completes the fovea command. The words come from its own --help, so they cannot fall behind it.

_fovea() {
    local word=${COMP_WORDS[COMP_CWORD]} words
    if [ "$COMP_CWORD" = 1 ]; then
        words=$("$1" --help | sed -n 's/^  \([a-z-]*\) .*/\1/p')
    elif [[ $word == -* ]]; then
        words="--help $("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(--[a-z0-9-]*\) .*/\1/p')"
    else
        return # to file names
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _fovea fovea
