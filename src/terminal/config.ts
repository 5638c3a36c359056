// The whole configuration of our private tmux server. The user's own tmux.conf is never read.
import { MIN_SIZE } from '../protocol/paint.js';

/** The one terminal description for tmux that every system has. */
export const TERM = 'screen-256color';
export const DEFAULT_SIZE = { width: 120, height: 40 };

/** How far above a dead pane's screen its last lines begin. */
export const LAST_ROWS = 50;
export const lastLinesBuffer = (pid: number | string) => `ended-${pid}`;

const atLeast = (size: string, least: number) => `#{?#{e|<:${size},${least}},${least},${size}}`;
const width = atLeast('#{client_width}', MIN_SIZE.width);
const height = atLeast('#{e|-:#{client_height},1}', MIN_SIZE.height);
/** Not `if`: what that runs belongs to some client, and 3.3 crashes if that client goes while a `run` waits. */
const runIf = (format: string, commands: string) => `{ run -C '#{?${format},${commands},}' }`;
const fitClient = runIf('#{==:#{client_control_mode},0}', `resize-window -x ${width} -y ${height}`);
const keepLastLines = `capture-pane -J -S -${LAST_ROWS} -t #{pane_id} -b ${lastLinesBuffer('#{pane_pid}')}`;

export const TMUX_CONFIG = `# Written by Signalbox at every start; changes are lost.
set -s escape-time 10
set -s focus-events on
set -g default-shell /bin/sh
set -g default-terminal ${TERM}
set -as terminal-features ',*:RGB'
set -g update-environment ''
set -g default-size ${DEFAULT_SIZE.width}x${DEFAULT_SIZE.height}
set -g history-limit 10000
set -g automatic-rename off
set -g remain-on-exit on
set -gq remain-on-exit-format ''
set -g status-style 'bg=colour236,fg=colour250'
set -g status-left ' #{s/##/####/:@signalbox-title}'
set -g status-left-length 200
set -g status-right 'Ctrl-b d detaches '
set -g window-status-format ''
set -g window-status-current-format ''

# Nothing may paste a buffer but us, or split, respawn or switch a pane.
unbind -a -T prefix
unbind -a -T root
bind d detach-client
bind [ copy-mode
bind C-b send-prefix

# A control client is told of a renamed window, and not of a dead pane. What a hook does itself is told to nobody.
set-hook -g pane-died { run -b -C 'rename-window -t #{window_id} ended' }
# 3.3 and 3.4 crash when they report focus to a dead pane that had asked for that. Only a reset ends the asking, and it also
# clears the screen, so the last lines are first kept: in a buffer for us, and in copy mode for whoever is attached.
%if "#{m:3.[34]*,#{version}}"
set-hook -ga pane-died ${runIf('@signalbox-launch', `${keepLastLines} ; copy-mode ; send-keys -R`)}
%endif
set-hook -g client-attached ${fitClient}
set-hook -g client-resized ${fitClient}
`;
