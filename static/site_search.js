// Search in a snapshot's static site, over Pagefind's index.
import * as pagefind from "../pagefind/pagefind.js";

const AT_A_TIME = 20;
const [words, found, results, more] = ["words", "found", "results", "more"].map((id) => document.getElementById(id));

// Each Chinese or Japanese character is indexed as a word, with spaces around it.
const run = words.dataset.cjkRun;
const SPACES = new RegExp(` (?=(?:<mark>)?${run})|(?<=${run}(?:</mark>)?) `, "gu");

// Pagefind takes one phrase or loose words, so a run among other words is found by its characters.
function asWords(typed) {
  const spaced = typed.replace(new RegExp(run, "gu"), (found) => ` ${[...found].join(" ")} `);
  const isPhrase = /^".*"$/.test(typed) || new RegExp(`^${run}$`, "u").test(typed);
  return isPhrase ? `"${spaced.replaceAll('"', "").trim()}"` : spaced;
}

function unspaced(text) {
  return text.replace(SPACES, "").replaceAll("</mark><mark>", "");
}

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

// Only an excerpt's text and marks are taken, whatever else it holds.
function excerpt(html) {
  const parsed = element("template", { innerHTML: unspaced(html) }).content;
  return [...parsed.childNodes].map((node) =>
    node.nodeName === "MARK" ? element("mark", {}, node.textContent) : node.textContent,
  );
}

function card(page) {
  const name = page.url.split("/").pop();
  const first = Math.min(...page.locations);
  const item = page.anchors.findLast((anchor) => anchor.id.startsWith("item-") && anchor.location <= first);
  const link = element("a", { href: item ? `${name}#${item.id}` : name }, unspaced(page.meta.title));
  return element("section", {}, element("h2", {}, link), element("p", {}, ...excerpt(page.excerpt)));
}

words.value = new URLSearchParams(location.search).get("q") ?? "";
const waiting = words.value.trim() ? (await pagefind.search(asWords(words.value.trim()))).results : [];
found.textContent = words.value.trim()
  ? `${waiting.length || "No"} ${waiting.length === 1 ? "page matches" : "pages match"}.`
  : 'Words in any order, or "a phrase".';
more.onclick = async () => {
  const pages = await Promise.all(waiting.splice(0, AT_A_TIME).map((result) => result.data()));
  results.append(...pages.map(card));
  more.hidden = !waiting.length;
};
more.onclick();
