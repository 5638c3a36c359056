import { InvalidArgumentError } from 'commander';
import { asMarkdown, readWhole } from '../../../client/conversation.js';
import { type Command, outcome } from '../../command.js';
import { toJson } from '../../style.js';
import { messageText } from '../../views.js';

export const historyShow: Command<[string]> = {
  usage: 'history show <ref>',
  summary: 'Print a stored conversation',
  examples: ['history show REF | less'],
  run: async (context, [ref]) =>
    outcome(await readWhole(context.client, ref, context.scope.host), {
      text: ({ title, tool, cwd, messages }, style) =>
        [
          style.bold(title),
          style.dim([tool, cwd].filter(Boolean).join(' · ')),
          ...messages.map((message) => messageText(message, style)),
        ].join('\n'),
    }),
};

function format(text: string): string {
  if (['markdown', 'md', 'json'].includes(text)) return text;
  throw new InvalidArgumentError('Give markdown or json.');
}

export const historyExport: Command<[string], { format?: string }> = {
  usage: 'history export <ref>',
  summary: 'Print a stored conversation whole, as Markdown or JSON',
  options: [['--format <markdown|json>', 'default: markdown', format]],
  examples: ['history export REF > chat.md', 'history export REF --json > chat.json'],
  async run(context, [ref], options) {
    const conversation = await readWhole(context.client, ref, context.scope.host);
    return outcome(conversation, { text: options.format === 'json' ? () => toJson(conversation) : asMarkdown });
  },
};
