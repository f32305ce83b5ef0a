// Search in a snapshot's static site, over the files that snapshot/site_search.py writes.
(async () => {
  const AT_A_TIME = 20;
  const AROUND = 90;
  const [box, found, results, more] = ["words", "found", "results", "more"].map((id) => document.getElementById(id));

  // Each Chinese, Japanese or Korean character is a word.
  const cjk = `[${box.dataset.cjk}]`;
  const letter = `(?!${cjk})[\\p{L}\\p{N}]`;
  const wordsOf = (text) => text.match(new RegExp(`(?:${letter})+|${cjk}`, "gu")) ?? [];

  function element(name, properties, ...children) {
    const made = Object.assign(document.createElement(name), properties);
    made.append(...children);
    return made;
  }

  function load(name) {
    return new Promise((resolve, onerror) => {
      const script = element("script", { src: `search/${name}.js`, onerror });
      script.onload = () => {
        script.remove();
        resolve(script.value);
      };
      document.head.append(script);
    });
  }

  // A term as it was typed, but not inside a longer word.
  function pattern(term) {
    const literal = term.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    const before = new RegExp(`^${letter}`, "u").test(term) ? `(?<!${letter})` : "";
    const after = new RegExp(`${letter}$`, "u").test(term) ? `(?!${letter})` : "";
    return before + literal + after;
  }

  async function pagesWithEach(words) {
    const firstWords = await load("first-words");
    const lists = await Promise.all(
      words.map(async (word) => {
        const file = firstWords.findLastIndex((first) => first <= word);
        return file < 0 ? [] : (new Map(await load(`words-${file}`)).get(word) ?? []);
      }),
    );
    return lists.map((list) => new Set(list)).reduce((pages, others) => new Set([...pages].filter((page) => others.has(page))));
  }

  async function pagesWith(terms, patterns) {
    const pages = [...(await pagesWithEach([...new Set(terms.flatMap(wordsOf))]))];
    if (terms.every((term) => wordsOf(term)[0] === term)) return pages;
    // Only a page's text tells whether the words of a phrase stand together.
    const matching = [];
    while (pages.length) {
      const some = pages.splice(0, AT_A_TIME);
      const loaded = await Promise.all(some.map((number) => load(`page-${number}`)));
      matching.push(...some.filter((_, at) => patterns.every((each) => loaded[at].texts.some(([, text]) => each.test(text)))));
    }
    return matching;
  }

  function card({ file, texts }, patterns) {
    const matches = ([, text]) => patterns.filter((each) => each.test(text)).length;
    const [anchor, text] = [...texts.slice(1), texts[0]].reduce((best, each) => (matches(each) > matches(best) ? each : best));
    const part = file.match(/(\d+)\.html$/)[1];
    const any = new RegExp(`(${patterns.map((each) => each.source).join("|")})`, "iu");
    const at = Math.max(text.search(any), 0);
    const [start, end] = [Math.max(at - AROUND, 0), at + 2 * AROUND];
    const pieces = text.slice(start, end).split(any).map((piece, place) => (place % 2 ? element("mark", {}, piece) : piece));
    return element(
      "section",
      { className: "site-hit" },
      element("h2", {}, element("a", { href: `${file}#${anchor}` }, texts[0][1]), part > 1 ? ` · part ${part}` : ""),
      element("p", {}, start ? "…" : "", ...pieces, end < text.length ? "…" : ""),
    );
  }

  box.value = new URLSearchParams(location.search).get("q") ?? "";
  const terms = [...box.value.normalize("NFC").toLowerCase().matchAll(/["“”]([^"“”]*)["“”]|[^\s"“”]+/g)]
    .map(([word, phrase]) => (phrase ?? word).trim().replace(/\s+/g, " "))
    .filter(Boolean);
  if (!terms.flatMap(wordsOf).length) {
    found.textContent = 'Whole words in any order, or "a phrase".';
    return;
  }
  const patterns = terms.map((term) => new RegExp(pattern(term), "iu"));
  const fail = () => (found.textContent = "A file of this site's search could not be loaded.");
  found.textContent = "Searching…";
  try {
    const waiting = await pagesWith(terms, patterns);
    const count = `${waiting.length || "No"} ${waiting.length === 1 ? "page matches" : "pages match"}.`;
    const showMore = async () => {
      const pages = await Promise.all(waiting.splice(0, AT_A_TIME).map((number) => load(`page-${number}`)));
      results.append(...pages.map((page) => card(page, patterns)));
      more.hidden = !waiting.length;
    };
    more.onclick = () => showMore().catch(fail);
    await showMore();
    found.textContent = count;
  } catch {
    fail();
  }
})();
