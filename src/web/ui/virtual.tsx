// A long list of rows of any height. Rows come in blocks, and a block far from view is an empty box of the height that it had.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

const BLOCK_ROWS = 20;
/** How far beyond the view rows are kept: enough for a flick. */
const MARGIN = '1000px 0px';

function useNear(onChange: (near: boolean, element: HTMLElement) => void, again?: unknown) {
  const ref = useRef<HTMLDivElement>(null);
  const latest = useRef(onChange);
  latest.current = onChange;
  useLayoutEffect(() => {
    const element = ref.current as HTMLElement;
    const observer = new IntersectionObserver((entries) => latest.current(Boolean(entries.at(-1)?.isIntersecting), element), {
      root: element.closest('.scroll'),
      rootMargin: MARGIN,
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [again]);
  return ref;
}

function Block({ guess, eager, rows }: { guess: number; eager: boolean; rows(): ComponentChildren }) {
  const [height, setHeight] = useState(eager ? undefined : guess);
  const ref = useNear((near, element) =>
    setHeight(near || element.contains(document.activeElement) ? undefined : element.getBoundingClientRect().height),
  );
  return (
    <div ref={ref} class="block" style={{ height: height === undefined ? '' : `${height}px` }}>
      {height === undefined && rows()}
    </div>
  );
}

/** It must be inside an element of the class `scroll`. */
export function Virtual<T>(props: {
  items: T[];
  /** A guess at a row's height in pixels. */
  rowHeight: number;
  /** An item's place in the whole, if that is not its index. Rows that are added before it must not change it. */
  placeOf?(item: T): number;
  /** The end that is in view at first. */
  from?: 'top' | 'bottom';
  children(item: T): ComponentChildren;
}) {
  const blocks = new Map<number, T[]>();
  for (const [index, item] of props.items.entries()) {
    const key = Math.floor((props.placeOf?.(item) ?? index) / BLOCK_ROWS);
    blocks.get(key)?.push(item) ?? blocks.set(key, [item]);
  }
  return [...blocks].map(([key, items], index) => (
    <Block
      key={key}
      guess={items.length * props.rowHeight}
      eager={(props.from === 'bottom' ? blocks.size - 1 - index : index) < 2}
      rows={() => items.map(props.children)}
    />
  ));
}

/** Calls `reached` when this place comes near the view, and again if it is still there when `page` has changed. */
export const Edge = ({ page, reached }: { page: unknown; reached(): void }) => (
  <div class="edge" ref={useNear((near) => near && reached(), page)} />
);
