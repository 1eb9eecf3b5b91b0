import { type ReactNode, useEffect, useState } from 'react';

export function formatSeconds(seconds: number): string {
  const whole = Math.floor(seconds);
  if (whole < 60) return `${whole} s`;
  const minutes = Math.floor(whole / 60);
  return minutes < 60 ? `${minutes} min ${whole % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** A clock that counts from `since`, in seconds since 1970. The first second shows nothing, so quick steps stay still. */
export function Elapsed({ since }: { since: number }): ReactNode {
  const [nowMs, setNowMs] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNowMs(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const seconds = nowMs / 1000 - since;
  return seconds >= 1 && <time>{formatSeconds(seconds)}</time>;
}
