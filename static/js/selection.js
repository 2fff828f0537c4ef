// Counts the ticked links, and ticks them all.
document.addEventListener("change", (event) => {
  const changed = /** @type {HTMLInputElement} */ (event.target);
  const all = /** @type {HTMLInputElement | null} */ (document.getElementById("select-all"));
  const label = document.getElementById("selected");
  if (!all || !label || changed.type !== "checkbox") return;
  const boxes = [.../** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll(".pick input"))];
  if (changed === all) {
    for (const box of boxes) box.checked = all.checked;
  }
  const ticked = boxes.filter((box) => box.checked).length;
  all.checked = ticked === boxes.length;
  all.indeterminate = ticked > 0 && !all.checked;
  label.textContent = `${ticked} of ${boxes.length}`;
});
