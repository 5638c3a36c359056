// Line icons on a 24-unit grid. Each state of a session or a send has a shape of its own.
const RING = 'M12 3.5a8.5 8.5 0 1 0 0 17 8.5 8.5 0 0 0 0-17';

const PATHS = {
  board: 'M4 4h16v6H4zM4 15h16M4 20h16',
  history: 'M3.5 12a8.5 8.5 0 1 0 2.6-6.1L3.5 8.5M3.5 4v4.5H8M12 8v4.5l3 1.5',
  usage: 'M5 20v-8M12 20V4M19 20V9',
  automation: 'M13 3 5 13.5h6L10.5 21 19 10h-6.5z',
  hosts: 'M4 4.5h16v6H4zM4 13.5h16v6H4zM7.5 7.5h.1M7.5 16.5h.1',
  settings: 'M4 7h9m5 0h2M4 17h2m5 0h9M15.5 4.5v5M8.5 14.5v5',
  search: 'M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M15.5 15.5 20 20',
  plus: 'M12 5v14M5 12h14',
  close: 'M6 6l12 12M18 6 6 18',
  back: 'M15 5l-7 7 7 7',
  chevron: 'M9 6l6 6-6 6',
  more: 'M5 11.5v1M12 11.5v1M19 11.5v1',
  send: 'M12 19V5M6 11l6-6 6 6',
  image: 'M4 5h16v14H4zM4 16l5-5 5 5 2-2 4 4M15.5 9h.1',
  copy: 'M9 9h11v11H9zM5 15H4V4h11v1',
  trash: 'M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13',
  download: 'M12 4v11M7 10l5 5 5-5M5 20h14',
  terminal: 'M5 7l5 5-5 5M13 17h6',
  branch: 'M7 4v16M17 5v2c0 5-10 3-10 9',
  phone: 'M7 3h10v18H7zM11 18h2',
  check: 'M5 12.5l4.5 4.5L19 7.5',
  clock: `${RING}M12 7.5V12l3 2`,
  alert: 'M12 4 2.5 20h19zM12 10v4.5M12 17.3v.2',
  waiting: 'M12 2.5 21.5 12 12 21.5 2.5 12zM12 8v4.5M12 15.7v.2',
  working: 'M12 3.5a8.5 8.5 0 1 1-8.5 8.5',
  starting: 'M12 3.5v3M12 17.5v3M3.5 12h3M17.5 12h3M6 6l2 2M16 16l2 2M6 18l2-2M16 8l2-2',
  idle: `${RING}M8.5 12.3l2.5 2.5 4.5-5`,
  unknown: `${RING}M9.7 9.7a2.4 2.4 0 1 1 2.3 3v.6M12 16.3v.2`,
  exited: `${RING}M9 9l6 6M15 9l-6 6`,
  stopped: 'M6.5 6.5h11v11h-11z',
  unreachable: `${RING}M6 18 18 6`,
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);

export const IconButton = (props: { icon: IconName; label: string; onClick(): void; disabled?: boolean }) => (
  <button
    type="button"
    class="quiet square"
    aria-label={props.label}
    title={props.label}
    onClick={props.onClick}
    disabled={props.disabled}
  >
    <Icon name={props.icon} />
  </button>
);
