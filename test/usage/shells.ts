import { execFile, spawn } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { parse } from "shell-quote";

type Shell = "bash" | "zsh" | "fish";
type Env = Record<string, string | undefined>;

const TIMEOUT_MS = 30_000;

// Ctrl-T inserts every completion, and Ctrl-B saves the edited line and leaves. Nothing typed is ever run.
const INTERACTIVE = {
  bash: {
    command: 'bash --noprofile --rcfile "$SCRATCH/rc" -i',
    file: "rc",
    rc: `PS1='READY> '; unset HISTFILE
source "$SCRATCH/script"
save() { printf %s "$READLINE_LINE" > "$SCRATCH/line"; exit; }
bind '"\\C-t": insert-completions'
bind -x '"\\C-b": save'`,
  },
  zsh: {
    command: 'ZDOTDIR="$SCRATCH" zsh -d -i',
    file: ".zshrc",
    rc: `PS1='READY> '
autoload -Uz compinit && compinit -u -D
zstyle ':completion:*' list-grouped false
source "$SCRATCH/script"
insert-all() { _main_complete; compstate[insert]=all; compstate[list]= }
save() { print -rn -- "$BUFFER" > "$SCRATCH/line"; BUFFER=exit; zle accept-line }
zle -C insert-all complete-word insert-all
zle -N save
bindkey -e
bindkey '^T' insert-all '^B' save`,
  },
};

/** bash and zsh complete only on a terminal, which util-linux's `script` provides. */
const editedLine = async (shell: "bash" | "zsh", line: string, scratch: string, env: Env): Promise<string> => {
  const { command, file, rc } = INTERACTIVE[shell];
  await writeFile(join(scratch, file), `${rc}\n`);
  const child = spawn("script", ["-qc", command, "/dev/null"], { env, cwd: env.PWD, timeout: TIMEOUT_MS });
  let screen = "";
  child.stdout.on("data", (chunk) => {
    const waiting = !screen.includes("READY> ");
    screen += chunk;
    if (waiting && screen.includes("READY> ")) child.stdin.write(`${line}\x14\x02`);
  });
  await new Promise((resolve, reject) => child.on("close", resolve).on("error", reject));
  return readFile(join(scratch, "line"), "utf8").catch(() => {
    throw new Error(`${shell} did not complete the line; it showed:\n${screen}`);
  });
};

const insertedWords = (shell: "bash" | "zsh", line: string, edited: string): string[] => {
  if (edited === line) return [];
  const start = line.lastIndexOf(" ") + 1;
  // bash replaces only what follows the last `=` or `:`.
  const lead = shell === "bash" ? (/^.*[=:]/.exec(line.slice(start))?.[0] ?? "") : "";
  return parse(edited.slice(start + lead.length)).map((word) => lead + (word.pattern ?? word));
};

const fishWords = async (line: string, env: Env): Promise<string[]> => {
  const args = ["--no-config", "-c", 'source "$SCRATCH/script"; complete -C "$argv[1]"', "--", line];
  const { stdout } = await promisify(execFile)("fish", args, { env, cwd: env.PWD, timeout: TIMEOUT_MS });
  return stdout.split("\n").flatMap((row) => row.split("\t")[0] || []);
};

/**
 * The whole words, sorted, that a real shell offers at the end of `line` once it has sourced the text `script`.
 * `env` is the shell's whole environment: its PATH finds the shell, `script` and the command, and its PWD is where it runs.
 */
export const complete = async (shell: Shell, script: string, line: string, env: Env): Promise<string[]> => {
  const scratch = await mkdtemp(join(tmpdir(), "jouet-shell-"));
  const shellEnv = { HOME: scratch, ...env, SCRATCH: scratch, SHELL: "/bin/sh", TERM: "dumb", INPUTRC: "/dev/null" };
  try {
    await writeFile(join(scratch, "script"), script);
    if (shell === "fish") return (await fishWords(line, shellEnv)).sort();
    return insertedWords(shell, line, await editedLine(shell, line, scratch, shellEnv)).sort();
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
};
