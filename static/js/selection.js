// Counts the ticked links, and ticks all on the page or all that match.
document.addEventListener("change", (event) => {
  const changed = /** @type {HTMLInputElement} */ (event.target);
  const page = /** @type {HTMLInputElement | null} */ (document.getElementById("select-all"));
  const matching = /** @type {HTMLInputElement | null} */ (document.getElementById("select-matching"));
  const label = document.getElementById("selected");
  if (!page || !label || changed.type !== "checkbox") return;

  const boxes = [.../** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll(".pick input"))];
  if (changed === page || (changed === matching && changed.checked)) {
    for (const box of boxes) box.checked = changed.checked;
  }
  const ticked = boxes.filter((box) => box.checked).length;
  page.checked = ticked === boxes.length;
  page.indeterminate = ticked > 0 && !page.checked;
  // A link that was unticked must not be changed with the rest.
  if (matching && !page.checked) matching.checked = false;
  label.textContent = matching?.checked ? "This page" : `${ticked} of ${boxes.length}`;
});

/** Ticks the links that the address names, as it does after a change was cancelled. */
function tickAgain() {
  const address = new URL(location.href);
  const ticked = address.searchParams.getAll("ticked");
  if (ticked.length === 0) return;
  address.searchParams.delete("ticked");
  history.replaceState(history.state, "", address);

  if (ticked.includes("all")) {
    document.getElementById("select-matching")?.click();
  }
  for (const box of /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll(".pick input"))) {
    if (ticked.includes(box.value) && !box.checked) box.click();
  }
}

tickAgain();
