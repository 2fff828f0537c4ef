// Passing messages at the foot of the screen.
let timer = 0;

/** Removes the toast after a while, unless the pointer or the focus is on it. */
export function expireToast() {
  clearTimeout(timer);
  const toast = document.querySelector(".toast");
  if (!toast) return;
  timer = window.setTimeout(
    () => (toast.matches(":hover, :has(:focus-visible)") ? expireToast() : toast.remove()),
    toast.querySelector("button") ? 12_000 : 5_000,
  );
}

/** @param {string} message */
export function showToast(message) {
  const toast = Object.assign(document.createElement("div"), { className: "toast", textContent: message });
  document.getElementById("toasts")?.replaceChildren(toast);
  expireToast();
}
