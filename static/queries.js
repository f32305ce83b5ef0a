// On Datasette's query pages: each parameter's note beside its field, and a button that copies the pack entry.

for (const note of document.querySelectorAll(".parameter-notes [data-note]")) {
  const field = document.querySelector(`form.sql input[name="${CSS.escape(note.dataset.note)}"]`);
  if (!field) continue;
  const beside = Object.assign(document.createElement("span"), {
    id: `${field.id}-note`,
    className: "parameter-note",
    textContent: note.textContent,
  });
  field.setAttribute("aria-describedby", beside.id);
  field.after(beside);
  note.parentElement.hidden = true;
}

for (const entry of document.querySelectorAll(".pack-entry")) {
  const button = entry.querySelector("button");
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(entry.querySelector("pre").textContent);
    button.textContent = "Copied";
  });
}
