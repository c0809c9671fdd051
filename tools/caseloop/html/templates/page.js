for (const box of document.querySelectorAll("input[data-filters]")) {
  const items = [...document.getElementById(box.dataset.filters).children];
  const texts = items.map((item) => item.dataset.words.toLowerCase().replaceAll("_", " "));
  box.addEventListener("input", () => {
    const words = box.value.toLowerCase().split(/[\s_]+/);
    items.forEach((item, index) => (item.hidden = !words.every((word) => texts[index].includes(word))));
    box.nextElementSibling.value = `${items.filter((item) => !item.hidden).length} of ${items.length}`;
  });
}
for (const drawing of document.querySelectorAll(".drawings.zooms svg")) {
  drawing.addEventListener("click", (event) => {
    if (!event.target.closest("a")) drawing.parentElement.classList.toggle("zoomed");
  });
}
