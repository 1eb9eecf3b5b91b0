// Runs in every document of a previewed page, before the page's own scripts.
{
  // WebRTC looks up names by itself, without the proxy.
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;

  // A native dialog would stop the page, and hang over Belay's window even while the page is hidden.
  const { warn } = console;
  let lastRefused;
  window.alert = (message = '') => warn(`alert: ${message}`);
  window.print = () => warn('The preview does not print.');
  window.prompt = (message = '') => {
    warn(`prompt: ${message} (answered Cancel)`);
    return null;
  };
  window.confirm = (message = '') => {
    const isRepeated = lastRefused === message;
    lastRefused = isRepeated ? undefined : message;
    warn(`confirm: ${message} (${isRepeated ? 'answered OK' : 'answered Cancel; do the same again to answer OK'})`);
    return isRepeated;
  };
}
