// Tells the server the reader's time zone. A page that was made before it knew is asked for again.
(() => {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const cookie = `trace_index_tz=${zone}`;
  const isNoted = () => document.cookie.split("; ").includes(cookie);
  const wasNoted = isNoted();
  document.cookie = `${cookie}; path=/; max-age=31536000; samesite=lax`;
  // Where cookies are blocked, asking again would change nothing.
  if (!wasNoted && isNoted() && document.currentScript.dataset.used !== zone) location.reload();
})();
