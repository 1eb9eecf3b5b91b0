// The sizes at which the preview shows a page.

/** `fit` is the size of the pane. The others are fixed, and scaled down where the pane is smaller. */
export const pageSizes = ['fit', 'phone', 'desktop'] as const;
export type PageSize = (typeof pageSizes)[number];

export const viewports = {
  phone: { width: 390, height: 844 },
  desktop: { width: 1280, height: 800 },
};
