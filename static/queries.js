// On Datasette's query pages: a canned query's fields side by side with their notes, and a button that copies the pack entry.

const notes = document.querySelector(".parameter-notes");
if (notes) {
  const grid = Object.assign(document.createElement("div"), { className: "parameter-grid" });
  for (const field of document.querySelectorAll('form.sql input[type="text"]')) {
    const row = field.closest("p");
    const note = Object.assign(document.createElement("small"), {
      id: `${field.id}-note`,
      textContent: notes.querySelector(`[data-note="${CSS.escape(field.name)}"]`)?.textContent,
    });
    field.setAttribute("aria-describedby", note.id);
    grid.appendChild(document.createElement("div")).append(field.labels[0], field, note);
    row.replaceWith(grid);
  }
  notes.hidden = true;
}

for (const entry of document.querySelectorAll(".pack-entry")) {
  const button = entry.querySelector("button");
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(entry.querySelector("pre").textContent);
    button.textContent = "Copied";
  });
}
