import { SignalboxError } from '../../protocol/errors.js';
import { type Command, outcome } from '../command.js';

/** Each asks `signalbox __complete WORD…`, so none goes out of date. */
const SCRIPTS: Record<string, string> = {
  bash: `_signalbox() {
  local words line=\${COMP_LINE:0:COMP_POINT} candidate
  read -ra words <<< "$line"
  [[ $line == *' ' ]] && words+=('')
  local last=\${words[\${#words[@]}-1]}
  # bash replaces only what follows the last colon.
  local kept=\${last%"\${last##*:}"}
  COMPREPLY=()
  while IFS= read -r candidate; do
    COMPREPLY+=("$(printf %q "\${candidate#"$kept"}")")
  done < <(signalbox __complete "\${words[@]:1}")
}
complete -o default -F _signalbox signalbox`,
  zsh: `_signalbox() {
  local -a candidates=(\${(f)"$(signalbox __complete "\${(@)words[2,CURRENT]}")"})
  (( $#candidates )) && compadd -a candidates || _files
}
compdef _signalbox signalbox`,
  fish: "complete -c signalbox -f -a '(signalbox __complete (commandline -opc)[2..-1] (commandline -ct | string collect -a))'",
};

export const completion: Command<[string]> = {
  usage: 'completion <bash|zsh|fish>',
  summary: 'Print the script that completes commands, flags and keys',
  examples: ['completion bash >> ~/.bashrc', 'completion fish > ~/.config/fish/completions/signalbox.fish'],
  async run(_context, [shell]) {
    const script = Object.hasOwn(SCRIPTS, shell) && SCRIPTS[shell];
    if (!script) throw new SignalboxError('usage', `There is no completion for "${shell}".`, 'Choose bash, zsh or fish.');
    return outcome({ shell, script }, { text: (value) => value.script });
  },
};
