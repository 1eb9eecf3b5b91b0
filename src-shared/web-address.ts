// Node and the DOM both have it, and this folder has the types of neither.
declare const URL: { canParse(address: string): boolean };

export function isWebAddress(address: string): boolean {
  return /^https?:\/\//i.test(address) && URL.canParse(address);
}
