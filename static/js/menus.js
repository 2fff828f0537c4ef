// Menus are <details> elements, which open without a script. This closes them.

/** @returns {NodeListOf<HTMLDetailsElement>} */
const openMenus = () => document.querySelectorAll("details.menu[open]");

for (const name of ["click", "focusin"]) {
  document.addEventListener(name, (event) => {
    for (const menu of openMenus()) {
      const target = /** @type {Element} */ (event.target);
      // Safari gives the focus to the page, not to a clicked button.
      if (!menu.contains(target) && (name === "click" || !target.contains(menu))) menu.open = false;
    }
  });
}

document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  for (const menu of openMenus()) {
    menu.open = false;
    menu.querySelector("summary")?.focus();
  }
});
