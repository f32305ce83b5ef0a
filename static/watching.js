// Keeps a served page equal to a fresh one. Whenever the index changes, the page is fetched again and the
// document is made to match it, so no kind of change needs handling of its own.
const notices = document.getElementById("notices");
const [QUICK, SLOW] = [700, 2000];
// A refresh is followed by a rest this many times as long, so that a busy index cannot keep the server busy.
const REST = 4;

// A failure is thrown with its status. A page that `mayBeGone` is given even if it says "not found".
export async function getPage(url, { mayBeGone } = {}) {
  const response = await fetch(url, { redirect: "manual" });
  const isGone = mayBeGone && response.status === 404;
  if (!response.ok && !isGone) throw Object.assign(new Error(url), { status: response.status });
  return Object.assign(new DOMParser().parseFromString(await response.text(), "text/html"), { isGone });
}

// Makes `old` equal to `fresh`, keeping the nodes that stay, and with them focus, selection and folds.
export function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  const readers = old.matches("details") ? "open" : old.matches("[data-needs-script], .whose") ? "hidden" : null;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === readers || old.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  const kindOf = (node) => `${node.nodeName} ${node.id ?? ""}`;
  const spare = Map.groupBy([...old.childNodes].reverse(), kindOf);
  const pairs = [...fresh.childNodes].map((node) => [spare.get(kindOf(node))?.pop(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  let next = old.firstChild;
  for (const [kept, node] of pairs) {
    if (kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
    if (kept) morph(kept, node);
  }
}

export function show(page) {
  for (const element of page.querySelectorAll("[data-needs-script]")) element.hidden = false;
  document.title = page.title;
  morph(document.getElementById("content"), page.getElementById("content"));
}

// A report holds still under its reader, unless it was drawn from an unfinished index.
let refresh = async () => {
  if (document.querySelector("[data-incomplete], [data-follows]")) show(await getPage(location.href, { mayBeGone: true }));
};
export const refreshWith = (own) => (refresh = own);

const STOPPED = "<strong>This page has stopped following.</strong>";
const NO_ANSWER = `${STOPPED} The server does not answer. Start <code>trace-index serve</code> again, and the page will carry on.`;
const REFUSED = `${STOPPED} The server no longer knows this browser. Open the address that <code>trace-index serve</code> printed.`;
// By status. A redirect, which comes as 0, means that the demo has given way.
const WHY_STOPPED = {
  0: '<strong>Your own traces have arrived.</strong> <a href="/">Leave the demo and open them</a>',
  401: REFUSED,
  403: REFUSED,
  404: `${STOPPED} The server no longer has this index. <a href="/">Go to what it serves</a>`,
  503: `${STOPPED} The index has been deleted. The page will carry on once a build has made it again.`,
};
function sayStopped(why) {
  const stopped = document.getElementById("stopped");
  const html = why ? `<p class="notice warn">${why}</p>` : "";
  if (stopped.innerHTML !== html) stopped.innerHTML = html;
}

// Asks less often the longer nothing happens, and not at all while the tab is hidden.
let shown = notices.dataset.edition;
let wait = QUICK;
async function pulse() {
  try {
    if (!document.hidden) {
      const fresh = (await getPage(notices.dataset.pulse)).getElementById("notices");
      const { edition } = fresh.dataset;
      wait = fresh.querySelector("progress") ? QUICK : Math.min(wait * 1.1, SLOW);
      if (edition !== shown) {
        const began = performance.now();
        await refresh();
        shown = edition;
        wait = Math.max(QUICK, REST * (performance.now() - began));
      }
      morph(notices, fresh);
      sayStopped(null);
    }
  } catch (error) {
    sayStopped(WHY_STOPPED[error.status] ?? NO_ANSWER);
    wait = 2 * QUICK;
  }
  setTimeout(pulse, wait);
}
if (notices.dataset.pulse) setTimeout(pulse, wait);
