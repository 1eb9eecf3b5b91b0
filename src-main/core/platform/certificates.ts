let isDue = false;

/** A company's own authority is in the system's store. The packaged app's fuses erase NODE_EXTRA_CA_CERTS. */
export function trustSystemAuthorities(): void {
  isDue = true;
}

/** Call it before connecting. Reading the store takes 150 ms and 15 MB, so it waits for the first secure address. */
export async function loadAuthoritiesFor(...addresses: string[]): Promise<void> {
  if (!addresses.some((address) => address.startsWith('https:'))) return;
  const { getCACertificates, setDefaultCACertificates } = await import('node:tls');
  if (isDue) setDefaultCACertificates([...getCACertificates(), ...getCACertificates('system')]);
  isDue = false;
}
