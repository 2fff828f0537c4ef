// The Altcha widget, in the build that needs no inline style or worker.
import "altcha/external";
import "altcha/altcha.css";

const worker = /** @type {HTMLElement} */ (document.querySelector("script[data-worker]")).dataset.worker ?? "";

$altcha.algorithms.set("PBKDF2/SHA-256", () => new Worker(worker));
