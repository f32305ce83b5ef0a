// Datasette's own pages take the theme that was chosen on ours, or else the system's.
(() => {
  const system = matchMedia("(prefers-color-scheme: dark)");
  function apply() {
    const chosen = localStorage.getItem("trace-index-theme");
    document.documentElement.classList.toggle("ti-dark", chosen ? chosen === "dark" : system.matches);
  }
  system.addEventListener("change", apply);
  apply();
})();
