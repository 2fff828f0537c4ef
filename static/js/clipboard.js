// Copy buttons.

/**
 * Browsers offer the clipboard only over HTTPS, and many sites start out without.
 * @param {string} text
 */
function copyBySelection(text) {
  const focused = /** @type {HTMLElement | null} */ (document.activeElement);
  const area = Object.assign(document.createElement("textarea"), { value: text, className: "sr-only", readOnly: true });
  document.body.append(area);
  area.focus({ preventScroll: true });
  area.select();
  const copied = document.execCommand("copy");
  area.remove();
  focused?.focus({ preventScroll: true });
  return copied;
}

/** @param {HTMLElement} button */
async function copy(button) {
  const text = button.dataset.copy ?? "";
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    if (!copyBySelection(text)) return;
  }
  if (button.classList.contains("copied")) return;
  const label = button.querySelector("span") ?? document.createElement("span");
  const before = label.textContent;
  button.classList.add("copied");
  label.textContent = "Copied";
  setTimeout(() => {
    button.classList.remove("copied");
    label.textContent = before;
  }, 3000);
}

document.addEventListener("click", (event) => {
  const button = /** @type {Element} */ (event.target).closest("[data-copy]");
  if (button instanceof HTMLElement) copy(button);
});

document.addEventListener("htmx:afterSettle", (event) => {
  const button = /** @type {Element} */ (event.target).querySelector("[data-copy-now]");
  if (button instanceof HTMLElement) copy(button);
});
