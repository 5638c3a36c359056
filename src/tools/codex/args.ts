// Divides the user's arguments between the app server and the terminal UI. Pure.

const WITH_VALUE = /^(-[csa]|--(?:config|enable|disable|sandbox|ask-for-approval|add-dir))(?:(?:(?<=^-.)=?|=)(.+))?$/s;
const BYPASS = /^--(yolo|dangerously-bypass-approvals-and-sandbox)$/;
const PERMISSION_KEY = /^(approval|sandbox|permissions|default_permissions|network)/;

interface Meaning {
  /** The same wish as the server takes it. Most settings count only there. */
  server: string[];
  permission: boolean;
}

function meaningOf(flag: string, value: string): Meaning {
  const permission = (...settings: string[]) => ({ server: settings.flatMap((setting) => ['-c', setting]), permission: true });
  if (BYPASS.test(flag)) return permission('approval_policy="never"', 'sandbox_mode="danger-full-access"');
  switch (flag) {
    case '-s':
    case '--sandbox':
      return permission(`sandbox_mode=${JSON.stringify(value)}`);
    case '-a':
    case '--ask-for-approval':
      return permission(`approval_policy=${JSON.stringify(value)}`);
    case '--add-dir':
    case '--approve-for-me':
      return permission();
    case '-c':
    case '--config':
      return { server: [flag, value], permission: PERMISSION_KEY.test(value) };
    default:
      return { server: flag === '--enable' || flag === '--disable' ? [flag, value] : [], permission: false };
  }
}

/** The UI refuses to start if it is given permissions for a thread that exists. */
export function divideArgs(args: string[], fresh: boolean): { server: string[]; ui: string[] } {
  const [server, ui]: [string[], string[]] = [[], []];
  for (let at = 0; at < args.length; ) {
    const [valued, flag = args[at] ?? '', attached] = WITH_VALUE.exec(args[at] ?? '') ?? [];
    const words = args.slice(at, at + (valued && attached === undefined ? 2 : 1));
    const meaning = meaningOf(flag, attached ?? words[1] ?? '');
    server.push(...meaning.server);
    if (fresh || !meaning.permission) ui.push(...words);
    at += words.length;
  }
  return { server, ui };
}
