/** 0 for an even spread and 1 for certainty, by Jev's formula. Other hosts report confidence on other scales. */
export function confidence(probabilities: number[]): number {
  if (probabilities.length < 2) return 1;
  const even = 1 / probabilities.length;
  return Math.min(1, Math.max(0, (Math.max(...probabilities) - even) / (1 - even)));
}
