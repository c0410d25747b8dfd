// The choice of version, and of the texts that its analyses add.

document.querySelector("#version-choice select")?.addEventListener("change", ({ target }) => {
  const address = new URL(location.href);
  address.searchParams.set("version", target.value);
  location.assign(address);
});

for (const box of document.querySelectorAll(".analyses")) {
  const route = box.dataset.train;
  const choose = () => {
    box.dataset.train = route + [...box.querySelectorAll(":checked")].map(({ value }) => `&add=${value}`).join("");
  };
  box.addEventListener("change", choose);
  choose();
}
