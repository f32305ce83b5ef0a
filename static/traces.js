// What every page shares: keys, copying, settings, and forms that apply themselves.
(() => {
  const root = document.documentElement;
  const all = (selector) => [...document.querySelectorAll(selector)];

  for (const element of all("[data-needs-script]")) element.hidden = false;

  document.addEventListener("change", ({ target }) => {
    if (target.matches("form[data-applies] :is(select, [type=checkbox], [type=radio])")) target.form.requestSubmit();
  });

  // Empty fields stay out of the address.
  document.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
  }, true);

  let fading;
  document.addEventListener("trace-index:say", ({ detail }) => {
    const toast = document.querySelector(".toast");
    toast.textContent = detail;
    clearTimeout(fading);
    fading = setTimeout(() => (toast.textContent = ""), 2500);
  });

  document.addEventListener("click", async ({ target }) => {
    for (const menu of all("details.menu[open]")) if (!menu.contains(target)) menu.open = false;
    const button = target.closest("[data-copy]");
    if (!button) return;
    const detail = await Promise.resolve()
      .then(() => navigator.clipboard.writeText(button.dataset.copy))
      .then(() => "Copied", () => "This browser does not allow copying here");
    document.dispatchEvent(new CustomEvent("trace-index:say", { detail }));
  });

  // j and k walk the links of a list.
  function walk(step) {
    const links = all("a[data-walk]").filter((link) => link.checkVisibility());
    const next = links[Math.max(links.indexOf(document.activeElement) + step, 0)];
    next?.focus();
    return Boolean(next);
  }

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (key === "Escape") {
      for (const menu of all("details.menu[open]")) menu.open = false;
      if (target.matches("input")) target.blur();
    }
    const isTyping = target.matches("input:not([type=checkbox]), textarea, select");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || root.dataset.keys === "off") return;
    const control = all("[data-key]").find((element) => element.dataset.key.split(" ").includes(key));
    // A page's own script gets the key first, and cancels the event if it used it.
    if (!document.dispatchEvent(new CustomEvent("trace-index:key", { detail: key, cancelable: true }))) {
      event.preventDefault();
    } else if (control) {
      event.preventDefault();
      if (control.matches("[type=search]")) control.focus(), control.select();
      else control.click();
    } else if ((key === "j" || key === "k") && walk(key === "j" ? 1 : -1)) {
      event.preventDefault();
    }
  });

  // Last, since a browser that blocks storage throws here.
  for (const select of all("select[data-setting]")) {
    const name = select.dataset.setting;
    select.value = root.dataset[name] = localStorage.getItem(`trace-index-${name}`) ?? "";
    select.addEventListener("change", () => {
      localStorage.setItem(`trace-index-${name}`, (root.dataset[name] = select.value));
    });
  }
})();
