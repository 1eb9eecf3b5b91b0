// xterm and Monaco cannot read CSS variables, so they are handed the tokens' values.

const darkScheme = matchMedia('(prefers-color-scheme: dark)');

export const codeFont = {
  fontFamily: getComputedStyle(document.documentElement).getPropertyValue('--font-mono'),
  fontSize: 12,
};

/** Both measure a character once, so the font has to be there first. */
export function loadCodeFont(): Promise<unknown> {
  return document.fonts.load(`${codeFont.fontSize}px ${codeFont.fontFamily}`);
}

export function isDark(): boolean {
  return darkScheme.matches;
}

/** A colour token in the current theme, as `#rrggbb`, or as `#rrggbbaa` when it is translucent. */
export function tokenColour(token: string, opacity = 1): string {
  const probe = document.head.appendChild(document.createElement('meta'));
  probe.style.color = `var(--${token})`;
  const [red = 0, green = 0, blue = 0, alpha = 1] =
    getComputedStyle(probe)
      .color.match(/[\d.]+/g)
      ?.map(Number) ?? [];
  probe.remove();
  const channels = [red, green, blue, ...(alpha * opacity < 1 ? [Math.round(alpha * opacity * 255)] : [])];
  return `#${channels.map((channel) => channel.toString(16).padStart(2, '0')).join('')}`;
}

/** Calls `paint` now and whenever the theme changes. Returns the function that ends that. */
export function followTheme(paint: () => void): () => void {
  paint();
  darkScheme.addEventListener('change', paint);
  return () => darkScheme.removeEventListener('change', paint);
}
