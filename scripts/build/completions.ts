import { type CommandSummary, flagName } from "../../src/protocol/manifest.ts";

/** What may follow each run of words (`files`), and each flag with a choice of values (`click --button`). */
function choicesOf(commands: CommandSummary[]): Map<string, Set<string>> {
  const choices = new Map<string, Set<string>>([["", new Set(["--help", "--help-json", "--version"])]]);
  const add = (after: string, words: string[]): unknown =>
    choices.set(after, new Set([...(choices.get(after) ?? []), ...words]));
  for (const { name, flags } of commands) {
    for (const [index, word] of name.split(" ").entries()) add(name.split(" ", index).join(" "), [word]);
    add(name, ["--help"]);
    for (const { name: argument, placeholder, stdin } of flags) {
      const flag = flagName(argument);
      if (stdin !== "only") add(name, [flag]);
      if (stdin) add(name, [`${flag}-stdin`]);
      if (/^\w+(\|\w+)+$/.test(placeholder)) add(`${name} ${flag}`, placeholder.split("|"));
    }
  }
  return choices;
}

/** The scripts by shell. Each offers the choices after a flag, then files after any other that takes a value, or else words and flags. */
export function renderCompletions(commands: CommandSummary[]): Record<string, string> {
  const valued = commands.flatMap(({ name, flags }) =>
    flags.filter(({ kind }) => kind !== "boolean").map((flag) => `${name} ${flagName(flag.name)}`),
  );
  const choices = [...choicesOf(commands)].map(([after, words]) => [after, [...words].join(" ")] as const);
  const known = new Set(choices.map(([after]) => after));
  const files = valued.filter((after) => !known.has(after)).map((after) => `'${after}'`);

  const lookUp = `_rdp_cli_choices() {
  local named='' word
  for word; do
    case $word in -*) break ;; esac
    named="\${named:+$named }$word"
  done
  for word; do :; done
  case $word in --*) _rdp_cli_after "$named $word" && return ;; esac
  _rdp_cli_after "$named"
}
_rdp_cli_after() {
  case $1 in
${choices.map(([after, words]) => `    '${after}') echo '${words}' ;;`).join("\n")}
    ${files.join("|")}) ;;
    *) return 1 ;;
  esac
}`;

  return {
    bash: `${lookUp}
_rdp_cli() {
  COMPREPLY=($(compgen -W "$(_rdp_cli_choices "\${COMP_WORDS[@]:1:COMP_CWORD-1}")" -- "\${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _rdp_cli rdp-cli
`,
    zsh: `${lookUp}
_rdp_cli() {
  local -a found=($(_rdp_cli_choices "\${(@)words[2,CURRENT-1]}"))
  if (( $#found )); then compadd -a found; else _files; fi
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -D -i; }
compdef _rdp_cli rdp-cli
`,
    fish: `function __rdp_cli_after
  switch "$argv[1]"
${choices.map(([after, words]) => `    case '${after}'\n      string split -- ' ' '${words}'`).join("\n")}
    case ${files.join(" ")}
      __fish_complete_path (commandline -ct)
      return 0
    case '*'
      return 1
  end
  return 0
end
function __rdp_cli_choices
  set -l words (commandline -opc)
  set -e words[1]
  set -l named
  for word in $words
    string match -q -- '-*' $word; and break
    set -a named $word
  end
  string match -q -- '--*' "$words[-1]"; and __rdp_cli_after "$named $words[-1]"; and return
  __rdp_cli_after "$named"
end
complete -c rdp-cli -f -a '(__rdp_cli_choices)'
`,
  };
}
