// Brings into a served transcript what its links lead to: long bodies, subagents, other pages. The reader's
// place is what has been brought in, so a change in the index, Back and a reload all fetch that place again.
const { getPage, morph, refreshWith, show } = await import(document.getElementById("watching").src);
const transcript = document.getElementById("transcript");
const byId = (id) => document.getElementById(id);
const all = (root, selector) => [...root.querySelectorAll(selector)];
const changed = () => document.dispatchEvent(new CustomEvent("trace-index:changed"));
// Entries kept on each side of the screen when a long run of them is fetched again.
const KEPT = 400;
const FOLDS = ".group, .entry > details";
const PARTS = "details[open] > .body > [data-body], details[open] > .peer > [data-nested]";

// One change of the document at a time, each made to what the last one left.
let queue = Promise.resolve();
const inTurn = (change) => (queue = queue.catch(() => {}).then(change));

// Follows a link in place, once. If that fails the link is still there to click.
function follow(link, load) {
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  inTurn(() => link.isConnected && load(link))
    .then(changed, () => document.dispatchEvent(new CustomEvent("trace-index:say", { detail: "That could not be fetched" })))
    .finally(() => (link.ariaBusy = null));
}

async function loadPart(link) {
  const page = await getPage(link.href);
  if (link.matches("[data-body]")) return link.closest(".body").replaceWith(page.querySelector("#item > .body"));
  if (link.matches("[data-rest]")) {
    link.closest("[id]").dataset.whole = "";
    return link.closest(".output, .body").replaceChildren(...page.querySelector("#item > .body").children);
  }
  const nested = Object.assign(document.createElement("div"), { className: "nested entries" });
  for (const entry of all(page, "#entries [id]")) if (link.ownerDocument.getElementById(entry.id)) entry.removeAttribute("id");
  nested.append(...page.getElementById("entries").children);
  const later = page.querySelector("#later [rel]");
  if (later) nested.append(Object.assign(later, { rel: "", textContent: "The rest is in its own Session →" }));
  delete link.dataset.nested;
  link.parentElement.after(nested);
}

async function loadLater(link) {
  const page = await getPage(link.href);
  byId("entries").append(...[...page.getElementById("entries").children].filter((entry) => !byId(entry.id)));
  byId("later").replaceChildren(...page.getElementById("later").childNodes);
  watchEnd();
}

async function loadEarlier(link) {
  const page = await getPage(link.href);
  const anchor = topEntry();
  const earlier = [...page.getElementById("entries").children];
  for (const entry of earlier) byId(entry.id)?.remove();
  byId("entries").prepend(...earlier);
  byId("earlier").replaceChildren(...page.getElementById("earlier").childNodes);
  scrollBack(anchor);
}

async function loadOutline(link) {
  morph(byId("outline"), (await getPage(link.href)).getElementById("outline"));
}

// A busy browser reports several crossings at once, and only the last says where the end is now.
const end = new IntersectionObserver((crossings) => {
  const seen = crossings.at(-1);
  const link = seen.target.querySelector("[rel]");
  if (seen.isIntersecting && link) follow(link, loadLater);
}, { rootMargin: "0px 0px 600px 0px" });
function watchEnd() {
  end.disconnect();
  if (byId("later")) end.observe(byId("later"));
}

// The reader's place.

const ownEntries = () => all(document, "#entries .entry:not(.nested .entry)");

function topEntry() {
  const entry = ownEntries().find((entry) => entry.checkVisibility() && entry.getBoundingClientRect().bottom > 0);
  return entry && { id: entry.id, position: entry.dataset.position, top: entry.getBoundingClientRect().top };
}

function scrollBack(anchor) {
  const entry = anchor && (byId(anchor.id) ?? ownEntries().find((entry) => entry.dataset.position === anchor.position));
  if (entry) scrollBy(0, entry.getBoundingClientRect().top - anchor.top);
}

function place() {
  const [entries, anchor] = [ownEntries(), topEntry()];
  const at = Math.max(entries.findIndex((entry) => entry.id === anchor?.id), 0);
  const kept = entries.slice(Math.max(at - KEPT, 0), at + KEPT);
  const isAtStart = kept[0] === entries[0] && !document.querySelector("#earlier [rel]");
  const isAtEnd = kept.at(-1) === entries.at(-1) && !document.querySelector("#later [rel]");
  return {
    query: {
      from: isAtStart ? 0 : (kept[0]?.dataset.position ?? 0),
      through: Number(kept.at(-1)?.dataset.position ?? 0) + (isAtEnd ? KEPT : 0),
      outline: byId("outline")?.dataset.first ?? 0,
    },
    anchor: scrollY > 0 ? anchor : null,
    folds: Object.fromEntries(all(transcript, FOLDS).map((fold) => [fold.closest("[id]").id, fold.open])),
    whole: all(transcript, "[data-whole]").map((part) => part.id),
    target: transcript.querySelector(".entry.target")?.id,
  };
}

// A fresh page of that place, with the same parts unfolded and brought in.
async function fetchPlace({ query, folds, whole }) {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  const page = await getPage(url, { mayBeGone: true });
  const fetched = new Set();
  for (;;) {
    for (const fold of all(page, FOLDS)) fold.open = folds[fold.closest("[id]").id] ?? fold.open;
    const rests = all(page, "[data-rest]").filter((link) => whole.includes(link.closest("[id]").id));
    const links = [...all(page, PARTS), ...rests].filter((link) => !fetched.has(link.outerHTML));
    if (!links.length) return page;
    for (const link of links) fetched.add(link.outerHTML);
    await Promise.all(links.map(loadPart));
  }
}

function showPlace(page, { anchor, target }) {
  for (const entry of all(page, ".entry.target")) entry.classList.remove("target"), entry.removeAttribute("autofocus");
  page.getElementById(target)?.classList.add("target");
  page.getElementById(target)?.setAttribute("tabindex", "-1");
  show(page);
  scrollBack(anchor);
  watchEnd();
  changed();
}

refreshWith(() => inTurn(async () => {
  // The scripts hold on to parts of a transcript, so one that has returned starts afresh.
  if (!transcript.isConnected) return (await getPage(location.href, { mayBeGone: true })).isGone || location.reload();
  const page = await fetchPlace(place());
  const wasAtEnd = scrollY > 0 && innerHeight + scrollY > document.documentElement.scrollHeight - 120;
  const follows = wasAtEnd && !document.querySelector("#later [rel]");
  showPlace(page, place());
  if (follows) scrollTo(0, document.documentElement.scrollHeight);
}));

const left = performance.getEntriesByType("navigation")[0]?.type !== "navigate" && history.state?.place;
if (left) {
  await inTurn(async () => {
    const page = await fetchPlace(left);
    for (const fold of all(transcript, FOLDS)) fold.open = left.folds[fold.closest("[id]").id] ?? fold.open;
    scrollTo(0, 0);
    showPlace(page, left);
  }).catch(() => {});
}
history.scrollRestoration = "manual";
let noting;
const notePlace = () => history.replaceState({ place: place() }, "");
for (const event of ["scroll", "toggle"]) {
  addEventListener(event, () => (clearTimeout(noting), (noting = setTimeout(notePlace, 200))), true);
}
addEventListener("beforeunload", notePlace);

// By its turn, a refresh may have brought the part in.
const loadUnfolded = () => all(transcript, PARTS).forEach((link) => follow(link, () => link.matches(PARTS) && loadPart(link)));
transcript.addEventListener("toggle", loadUnfolded, true);

const IN_PLACE = {
  "#transcript [data-rest]": loadPart,
  "#later [rel]": loadLater,
  "#earlier [rel]": loadEarlier,
  "[data-outline]": loadOutline,
};
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const selector = Object.keys(IN_PLACE).find((selector) => link.matches(selector));
  if (!selector) return;
  event.preventDefault();
  follow(link, IN_PLACE[selector]);
});

loadUnfolded();
watchEnd();
const tallies = document.querySelector("#outline [data-tallies]");
if (tallies) follow(tallies, loadOutline);
