// Keeps the picture of a chat card in step with the fields that make it.
document.addEventListener("input", (event) => {
  const field = /** @type {HTMLInputElement} */ (event.target);
  const mirror = document.querySelector(`[data-mirror="${CSS.escape(field.id)}"]`);
  if (mirror) mirror.textContent = field.value;

  const image = /** @type {HTMLImageElement | null} */ (document.getElementById("card-image"));
  if (!image) return;
  if (field.id === "noImage") image.hidden = field.checked;
  if (field.files?.[0]) {
    URL.revokeObjectURL(image.src);
    image.src = URL.createObjectURL(field.files[0]);
    image.hidden = false;
  }
});
