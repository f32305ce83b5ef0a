// Moving about in a transcript. fetching.js adds what needs a server.
(() => {
  const transcript = document.getElementById("transcript");
  const tools = document.querySelector(".tools");
  const shown = (selector) => [...transcript.querySelectorAll(selector)].filter((entry) => entry.checkVisibility());
  const top = () => Math.max(tools.getBoundingClientRect().bottom, 0);
  const isOnScreen = (element) => {
    const box = element.getBoundingClientRect();
    return box.bottom > top() && box.top < innerHeight;
  };

  // The entry that keys act on: the one picked out, unless the reader has scrolled away from it.
  function current() {
    const picked = transcript.querySelector(".entry.target");
    return picked && isOnScreen(picked) ? picked : null;
  }

  function pick(entry, block = "nearest") {
    for (let fold = entry.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    transcript.querySelector(".entry.target")?.classList.remove("target");
    entry.classList.add("target");
    entry.tabIndex = -1;
    entry.focus({ preventScroll: true });
    entry.scrollIntoView({ block: entry.offsetHeight > innerHeight * 0.7 ? "start" : block });
    followInOutline();
  }

  function neighbour(selector, step) {
    const from = current();
    const isAfter = (entry) =>
      from ? from.compareDocumentPosition(entry) & Node.DOCUMENT_POSITION_FOLLOWING : entry.getBoundingClientRect().top >= top();
    const entries = shown(selector).filter((entry) => entry !== from);
    return step > 0 ? entries.find(isAfter) : entries.findLast((entry) => !isAfter(entry));
  }

  function move(selector, step, block) {
    const entry = neighbour(selector, step);
    if (entry) pick(entry, block);
    else transcript.querySelector(step > 0 ? "#later [rel]" : "#earlier [rel]")?.click();
  }

  function toFailure(step) {
    const entry = neighbour(".entry.failed", step);
    const button = document.getElementById("failure");
    if (entry) {
      entry.querySelector("details")?.setAttribute("open", "");
      pick(entry, "center");
    } else if (button) {
      // The server knows of those on other pages.
      const entries = shown(".entry:not(.nested .entry)");
      const url = new URL(button.href);
      url.searchParams.delete("from");
      if (step > 0) url.searchParams.set("from", Number(entries.at(-1)?.dataset.position ?? -1) + 1);
      else url.searchParams.set("before", entries[0]?.dataset.position ?? 0);
      location.assign(url);
    }
  }

  const keys = {
    j: () => move(".entry", 1),
    k: () => move(".entry", -1),
    J: () => move(".entry.request", 1, "start"),
    K: () => move(".entry.request", -1, "start"),
    e: () => toFailure(1),
    E: () => toFailure(-1),
    o: () => current()?.querySelector("summary")?.click(),
    r: () => current()?.querySelector(":scope > .cite [href*='/record/'], :scope > .who [href*='/record/']")?.click(),
    g: () => (document.querySelector("[data-key=g]") ? document.querySelector("[data-key=g]").click() : scrollTo(0, 0)),
    G: () => (document.querySelector("[data-key=G]") ? document.querySelector("[data-key=G]").click() : scrollTo(0, 1e9)),
  };
  document.addEventListener("trace-index:key", (event) => {
    if (!Object.hasOwn(keys, event.detail)) return;
    event.preventDefault();
    keys[event.detail]();
  });

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const entry = link.matches(".permalink") ? link.closest(".entry") : document.getElementById(`item-${link.dataset.item}`);
    if (link.id === "failure") {
      event.preventDefault();
      toFailure(1);
    } else if (entry?.matches(".entry:not(.nested .entry)")) {
      event.preventDefault();
      history.replaceState(history.state, "", link.href);
      if (link.dataset.item) entry.querySelector(":scope > details")?.setAttribute("open", "");
      pick(entry, link.dataset.item ? "start" : "nearest");
    } else if (link.matches("[data-keeps-place]") && scrollY > tools.offsetHeight + 200) {
      const request = shown(".entry.request:not(.nested .entry)").findLast((entry) => entry.getBoundingClientRect().top < innerHeight / 2);
      const url = new URL(link.href);
      if (request) url.searchParams.set("item", request.id.slice("item-".length));
      link.href = url;
    }
  });

  // The outline follows the reader.
  function followInOutline() {
    const outline = document.getElementById("outline");
    const headings = shown(".loop:not(.nested .loop)");
    const line = current()?.getBoundingClientRect().top ?? innerHeight / 3;
    const heading = headings.findLast((heading) => heading.getBoundingClientRect().top < line) ?? headings[0];
    const link = outline?.querySelector(`[data-loop="${heading?.dataset.loop}"]`);
    if (!link || link.hasAttribute("aria-current")) return;
    outline.querySelector("[aria-current]")?.removeAttribute("aria-current");
    link.setAttribute("aria-current", "true");
    const offset = link.getBoundingClientRect().top - outline.getBoundingClientRect().top;
    if (offset < 0 || offset > outline.clientHeight - 120) outline.scrollTop += offset - outline.clientHeight / 3;
  }
  let following;
  addEventListener("scroll", () => {
    following ??= setTimeout(() => ((following = null), followInOutline()), 100);
  }, { passive: true });
  document.addEventListener("trace-index:changed", followInOutline);

  // A link can open far below the heading, and the reader should still see which Session this is.
  const whose = document.querySelector(".whose");
  new IntersectionObserver((seen) => (whose.hidden = seen.at(-1).isIntersecting)).observe(whose.parentElement);

  if (matchMedia("(max-width: 960px)").matches) for (const fold of document.querySelectorAll("#outline details")) fold.open = false;

  const named = document.getElementById(location.hash.slice(1))?.closest(".entry");
  const target = transcript.querySelector(".entry.target") ?? named;
  // After Back or a reload, fetching.js brings back the place that the reader had moved on to.
  const arrival = performance.getEntriesByType("navigation")[0]?.type;
  if (target && arrival !== "back_forward" && !(arrival === "reload" && history.state?.place)) {
    target.querySelector("details")?.setAttribute("open", "");
    pick(target, "center");
    const mark = target.querySelector(".body mark");
    if (mark && !isOnScreen(mark)) mark.scrollIntoView({ block: "center" });
  }
  followInOutline();
})();
