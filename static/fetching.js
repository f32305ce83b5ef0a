// Brings into a served transcript what its links lead to: long bodies, subagents, other pages, new Items.
(() => {
  const transcript = document.getElementById("transcript");
  const byId = (id) => document.getElementById(id);
  const foldOf = (element) => (element.matches("details") ? element : element.querySelector("details"));
  const changed = () => document.dispatchEvent(new CustomEvent("trace-index:changed"));

  async function get(url) {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${response.status} from ${url}`);
    return response;
  }
  const getPage = async (url) => new DOMParser().parseFromString(await (await get(url)).text(), "text/html");

  // Follows a link in place, once. If that fails the link is still there to click.
  async function follow(link, use) {
    if (link.ariaBusy) return;
    link.ariaBusy = "true";
    try {
      use(await getPage(link.href));
      changed();
    } catch {
      document.dispatchEvent(new CustomEvent("trace-index:say", { detail: "The server did not answer" }));
    }
    link.ariaBusy = null;
  }

  const loadBody = (link) => follow(link, (page) => link.closest(".body").replaceWith(page.querySelector("#item > .body")));

  function loadSubagent(link) {
    follow(link, (page) => {
      const nested = Object.assign(document.createElement("div"), { className: "nested entries" });
      for (const entry of page.querySelectorAll("#entries [id]")) if (byId(entry.id)) entry.removeAttribute("id");
      nested.append(...page.getElementById("entries").children);
      const later = page.querySelector("#later [rel]");
      if (later) nested.append(Object.assign(later, { rel: "", textContent: "The rest is in its own Session →" }));
      delete link.dataset.nested;
      link.parentElement.after(nested);
    });
  }

  transcript.addEventListener("toggle", ({ target }) => {
    if (!target.open) return;
    target.querySelectorAll(":scope > .body > [data-body]").forEach(loadBody);
    target.querySelectorAll(":scope > .peer > [data-nested]").forEach(loadSubagent);
  }, true);
  transcript.querySelectorAll("details[open] > .peer > [data-nested]").forEach(loadSubagent);

  function loadLater(link) {
    follow(link, (page) => {
      byId("entries").append(...[...page.getElementById("entries").children].filter((entry) => !byId(entry.id)));
      byId("later").replaceChildren(...page.getElementById("later").childNodes);
      watchEnd();
    });
  }

  function loadEarlier(link) {
    follow(link, (page) => {
      const anchor = byId("entries").querySelector(":scope > :not(.loop)");
      const before = anchor?.getBoundingClientRect().top;
      const earlier = [...page.getElementById("entries").children];
      for (const entry of earlier) byId(entry.id)?.remove();
      byId("entries").prepend(...earlier);
      byId("earlier").replaceChildren(...page.getElementById("earlier").childNodes);
      if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - before);
    });
  }

  function useOutline(page) {
    const outline = byId("outline");
    const fresh = page.getElementById("outline");
    for (const fold of outline.children) fresh.querySelector(`details.${fold.className}`)?.toggleAttribute("open", fold.open);
    outline.replaceChildren(...fresh.children);
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (link.matches("#transcript [data-rest]")) {
      const body = link.closest(".output") ?? link.closest(".body");
      follow(link, (page) => body.replaceChildren(...page.querySelector("#item > .body").children));
    } else if (link.matches("#later [rel]")) loadLater(link);
    else if (link.matches("#earlier [rel]")) loadEarlier(link);
    else if (link.matches("[data-outline]")) follow(link, useOutline);
    else return;
    event.preventDefault();
  });

  const end = new IntersectionObserver(([seen]) => {
    const link = byId("later").querySelector("[rel]");
    if (seen.isIntersecting && link) loadLater(link);
  }, { rootMargin: "0px 0px 600px 0px" });
  function watchEnd() {
    end.disconnect();
    end.observe(byId("later"));
  }
  watchEnd();

  const tallies = byId("outline").dataset.tallies;
  if (tallies) follow({ href: tallies }, useOutline);

  // A live Session. Its newest entries are fetched again, since outputs and roles arrive late.
  async function grow() {
    const entries = [...byId("entries").querySelectorAll(":scope > .entry")];
    const url = new URL(location.href);
    for (const name of ["item", "before", "outline"]) url.searchParams.delete(name);
    url.searchParams.set("from", entries.at(-Math.min(entries.length, 30))?.dataset.position ?? 0);
    const page = await getPage(url);
    const wasAtEnd = scrollY > 0 && innerHeight + scrollY > document.documentElement.scrollHeight - 120;
    byId("about").replaceWith(page.getElementById("about"));
    if (byId("later").querySelector("[rel]")) return;
    for (const fresh of [...page.getElementById("entries").children]) {
      const old = byId(fresh.id);
      if (old && old.dataset.state === fresh.dataset.state) continue;
      if (fresh.matches(".group")) for (const member of fresh.querySelectorAll("[id]")) byId(member.id)?.remove();
      if (old) old.replaceWith(fresh);
      else byId("entries").append(fresh);
      if (old && foldOf(old)?.open) foldOf(fresh)?.setAttribute("open", "");
    }
    if (byId("entries").children.length) byId("nothing")?.remove();
    byId("later").replaceChildren(...page.getElementById("later").childNodes);
    byId("failure")?.remove();
    document.querySelector(".find").before(page.getElementById("failure") ?? "");
    if (!page.getElementById("outline").dataset.tallies) useOutline(page);
    else follow({ href: page.getElementById("outline").dataset.tallies }, useOutline);
    watchEnd();
    changed();
    if (wasAtEnd) scrollTo(0, document.documentElement.scrollHeight);
  }

  // Asks less often the longer nothing happens, and not at all while the tab is hidden.
  const [QUICK, SLOW] = [1000, 10000];
  async function pulse(wait) {
    try {
      if (!document.hidden) {
        const { session } = await (await get(transcript.dataset.pulse)).json();
        const stamp = [session.items, session.last_active_at, session.outcome].join(" ");
        if (stamp !== transcript.dataset.stamp) {
          await grow();
          transcript.dataset.stamp = stamp;
          wait = QUICK;
        }
      }
    } catch {
      wait = SLOW;
    }
    setTimeout(pulse, wait, Math.min(wait * 1.1, SLOW));
  }
  if (transcript.dataset.pulse) setTimeout(pulse, QUICK, QUICK);
})();
