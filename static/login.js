// Leads a browser from 127.0.0.1 to the host name that holds its login. Storage, unlike a cookie, keeps to one port.
(() => {
  const { next, host } = document.currentScript.dataset;
  try {
    if (host) localStorage.setItem("trace-index-host", host);
    const url = new URL(location.href);
    url.hostname = localStorage.getItem("trace-index-host") ?? url.hostname;
    if (!next && url.href !== location.href) location.replace(url);
  } finally {
    if (next) location.replace(next);
  }
})();
