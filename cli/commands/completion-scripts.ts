export type Shell = "bash" | "zsh" | "fish";
type Bin = "joue" | "jouet";

// COMP_WORDS is split at `=` and `:`, so the words are rejoined wherever the line has no space between them. Readline
// then replaces only the text after the last of those characters ($2), and inserts a reply as it is, so it is quoted.
const bash = (bin: Bin): string => `_${bin}_complete() {
  local rest=\${COMP_LINE:0:COMP_POINT} words=() piece trimmed i
  for ((i = 0; i <= COMP_CWORD; i++)); do
    trimmed=\${rest#"\${rest%%[![:space:]]*}"}
    piece=\${COMP_WORDS[i]}
    ((i == COMP_CWORD)) && piece=$trimmed
    if ((i > 0)) && [[ $trimmed == "$rest" ]]; then
      words[\${#words[@]} - 1]+=$piece
    else
      words+=("$piece")
    fi
    rest=\${trimmed:\${#piece}}
  done

  local typed=\${words[\${#words[@]} - 1]} quotes="[\\"'\\\\\\\\]"
  local lead=\${typed%"$2"} open=
  [[ $lead == *[\\"\\'] ]] && open=1
  lead=\${lead//$quotes/}
  words=("\${words[@]//$quotes/}")

  local word help names=() helps=() width=0
  while IFS=$'\\t' read -r word help; do
    [[ -n $word && $word == "$lead"* ]] || continue
    word=\${word#"$lead"}
    if [[ -z $open ]]; then
      printf -v word %q "$word"
      word=\${word//\\\\,/,}
    elif [[ $word == *[\\"\\'\\\\\\$\\\`!]* ]]; then
      continue
    fi
    names+=("$word")
    helps+=("$help")
    ((\${#word} > width)) && width=\${#word}
  done < <(command ${bin} __complete "\${words[@]:1}" 2>/dev/null)

  COMPREPLY=("\${names[@]}")
  # Descriptions are safe only when the replies are listed (a second Tab) and not inserted.
  if ((\${#names[@]} > 1 && \${COMP_TYPE:-0} == 63)); then
    for i in "\${!names[@]}"; do
      [[ -z \${helps[i]} ]] || printf -v "COMPREPLY[$i]" '%-*s  -- %s' "$width" "\${names[i]}" "\${helps[i]}"
    done
  fi
  return 0
}
complete -o default -F _${bin}_complete ${bin}
`;

// Loaded from fpath, the file is the body of `_BIN` and must complete at once; sourced, it must register itself.
const zsh = (bin: Bin): string => `#compdef ${bin}
_${bin}() {
  local line word
  local -a candidates
  for line in "\${(@f)$(command ${bin} __complete "\${(@Q)words[2,CURRENT-1]}" "\${(Q)PREFIX}" 2>/dev/null)}"; do
    [[ -n $line ]] || continue
    word=\${\${\${line%%$'\\t'*}//\\\\/\\\\\\\\}//:/\\\\:}
    [[ $line == *$'\\t'?* ]] && word+=":\${line#*$'\\t'}"
    candidates+=("$word")
  done
  if (( $#candidates )); then
    _describe ${bin} candidates
  else
    compset -P 1 '-*='
    _files
  fi
}
if [[ $funcstack[1] == _${bin} ]]; then
  _${bin} "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
  compdef _${bin} ${bin}
fi
`;

// The condition asks once and keeps the answer; when it fails, no rule applies and fish offers files.
const fish = (bin: Bin): string => `function __${bin}_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l current (commandline -ct)
    set -l plain (string unescape -- "$current"); and set current $plain
    set -g __${bin}_candidates (command ${bin} __complete $words "$current" 2>/dev/null)
    set -q __${bin}_candidates[1]
end
complete -c ${bin} -e
complete -c ${bin} -f -n __${bin}_complete -a '$__${bin}_candidates'
`;

/** A script that asks `BIN __complete WORD... CURRENT` for `word<TAB>help` lines, and so never goes stale. */
export const completionScript = (shell: Shell, bin: Bin): string => ({ bash, zsh, fish })[shell](bin);
