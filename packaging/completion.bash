# shellcheck shell=bash
# The program itself says what may come next. Where nothing of that fits, bash offers files.
_mortise() {
    local typed=${COMP_WORDS[COMP_CWORD]} words
    words=$("${COMP_WORDS[0]}" --next-words "${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null)
    [[ $typed == -* ]] || words=$(grep -v '^-' <<<"$words")
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}

complete -o default -F _mortise mortise
