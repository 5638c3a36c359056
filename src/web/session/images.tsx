// The images of a draft.
import { useEffect, useMemo } from 'preact/hooks';
import { MAX_IMAGE_BYTES } from '../../protocol/wire.js';
import { useWords } from '../state/app.js';
import type { Content } from '../state/outbox.js';
import { IconButton } from '../ui/icon.js';

type Image = Content['images'][number];

export const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];
const MAX_IMAGES = 20;

const bytesIn = (base64: string) => Math.floor(((base64.length - base64.slice(-2).replace(/[^=]/g, '').length) * 3) / 4);

/** Whether one send can carry them. */
export const fit = (images: Image[]) =>
  images.length <= MAX_IMAGES && images.reduce((sum, { data }) => sum + bytesIn(data), 0) <= MAX_IMAGE_BYTES;

export const readImage = (file: File) =>
  new Promise<Image>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name.replace(/\p{Cc}/gu, ' '), data: String(reader.result).replace(/^.*,/, '') });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });

function blobOf(base64: string): Blob {
  const text = atob(base64);
  return new Blob([new Uint8Array(text.length).map((_, at) => text.charCodeAt(at))]);
}

export function Thumbnail({ image, remove }: { image: Image; remove(): void }) {
  const { t } = useWords();
  const url = useMemo(() => URL.createObjectURL(blobOf(image.data)), [image]);
  useEffect(() => () => URL.revokeObjectURL(url), [url]);
  return (
    <span class="thumbnail">
      <img src={url} alt={image.name} />
      <IconButton icon="close" label={t('do.remove')} onClick={remove} />
    </span>
  );
}
