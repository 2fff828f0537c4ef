// Brings new clicks into an open dashboard. The figures are changed where they
// stand, so scroll, focus and open folds stay as they are.
import htmx from "htmx.org";
import { Idiomorph } from "idiomorph";

const shortestWait = 2000;

const callbacks = {
  /** @param {string} name */
  beforeAttributeUpdated: (name) => name !== "open",
  /**
   * A chart draws its own content.
   * @param {Node} old
   * @param {Node} fresh
   */
  beforeNodeMorphed(old, fresh) {
    if (!(old instanceof HTMLElement && fresh instanceof HTMLElement) || old.localName !== "sh-chart") return true;
    if (old.dataset.option !== fresh.dataset.option) old.dataset.option = fresh.dataset.option;
    return false;
  },
};

/** @param {HTMLElement} figures */
async function refresh(figures) {
  const address = location.href;
  const reply = await fetch(address, { headers: { "Shorthop-Seen": figures.dataset.pulse ?? "" } });
  if (reply.status === 204 || reply.status === 429 || reply.status >= 500) return;
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("figures");
  if (!figures.isConnected || address !== location.href) return;
  if (!fresh) {
    // The sign-in has ended, or the report was revoked.
    figures.dataset.pulse = "";
    figures.querySelector(".live")?.remove();
    return;
  }
  const focused = document.activeElement?.id;
  Idiomorph.morph(figures, fresh, { callbacks });
  htmx.process(figures); // rows that are new, or that now lead elsewhere
  if (focused && document.activeElement?.id !== focused)
    document.getElementById(focused)?.focus({ preventScroll: true });
}

async function watch() {
  const figures = document.getElementById("figures");
  const started = performance.now();
  if (figures?.dataset.pulse && !document.hidden && !document.querySelector(".htmx-request")) {
    await refresh(figures).catch(() => {}); // the next turn tries again
  }
  // A slow report asks less often, so that open tabs cannot keep the database busy.
  setTimeout(watch, Math.max(shortestWait, 5 * (performance.now() - started)));
}

setTimeout(watch, shortestWait);

document.addEventListener("click", (event) => {
  if (/** @type {Element} */ (event.target).closest("[data-print]")) print();
});
