import { type ComponentProps, type ReactNode, useEffect, useState } from 'react';

interface PictureProps extends ComponentProps<'img'> {
  data: Blob | Uint8Array | string;
  mime: string;
}

/** An image from bytes that the window holds. Inside an `img`, an SVG runs no script and loads nothing. */
export function Picture({ data, mime, alt, ...rest }: PictureProps): ReactNode {
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    const created = URL.createObjectURL(new Blob([data as BlobPart], { type: mime }));
    setUrl(created);
    return () => URL.revokeObjectURL(created);
  }, [data, mime]);
  return <img src={url} alt={alt} decoding="async" {...rest} />;
}
