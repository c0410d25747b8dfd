// Copying a link, and ticking documents. Both pages work without this.

const link = document.getElementById("link");
if (link) {
  link.select();
  const copy = document.getElementById("copy");
  copy.hidden = !navigator.clipboard; // browsers offer it over HTTPS and on this machine only
  copy.addEventListener("click", async () => {
    await navigator.clipboard.writeText(link.value);
    copy.textContent = copy.dataset.done;
  });
}

const form = document.getElementById("assigning");
if (form) {
  const boxes = [...form.querySelectorAll("[name=documents]")];
  const thisPage = document.getElementById("this-page");
  const all = form.querySelector("[name=all]");
  const update = (changed) => {
    if (changed === thisPage || changed === all) boxes.forEach((box) => (box.checked = changed.checked));
    thisPage.checked = boxes.every((box) => box.checked);
    all.checked &&= thisPage.checked;
    for (const button of form.querySelectorAll("button")) {
      const lacksPeople = button.dataset.needs && !form.querySelector("[name=people]:checked");
      button.disabled = Boolean(lacksPeople) || !boxes.some((box) => box.checked);
    }
  };
  form.addEventListener("change", (event) => update(event.target));
  update();
}
