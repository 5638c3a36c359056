import { common, createLowlight } from 'lowlight';
import type { ComponentChildren } from 'preact';

const grammars = createLowlight(common);

type Piece = ReturnType<typeof grammars.highlight>['children'][number];

function draw(piece: Piece): ComponentChildren {
  if (piece.type !== 'element') return piece.type === 'text' && piece.value;
  return <span class={[piece.properties.className].flat().join(' ')}>{piece.children.map(draw)}</span>;
}

export const Highlighted = ({ language, text }: { language: string; text: string }) =>
  grammars.registered(language) ? grammars.highlight(language, text).children.map(draw) : text;
