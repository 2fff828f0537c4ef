// The browser knows the visitor's time zone, and the names of all the others.
for (const input of document.querySelectorAll("input[data-local-zone]")) {
  /** @type {HTMLInputElement} */ (input).value = Intl.DateTimeFormat().resolvedOptions().timeZone;
}

document.addEventListener("focusin", (event) => {
  const list = /** @type {HTMLInputElement} */ (event.target).list;
  if (list?.matches("[data-zones]:empty")) {
    list.append(...["UTC", ...Intl.supportedValuesOf("timeZone")].map((zone) => new Option(zone)));
  }
});
