const plain = (text) => text.toLowerCase().replaceAll("_", " ");

// The words that show while every fold is closed.
function shown(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  const children = node.localName === "details" ? [node.firstElementChild] : [...node.childNodes];
  return children.map(shown).join(" ");
}

// A search also looks into a fold marked data-searched, and then opens it at the lines that match.
function entryOf(item) {
  const fold = item.querySelector("[data-searched]");
  const lines = [...(fold?.querySelectorAll("li") ?? [])].map((line) => [line, plain(shown(line))]);
  return { item, text: plain(shown(item)), fold, lines, opened: false };
}

function filter(entry, words) {
  const rest = words.filter((word) => !entry.text.includes(word));
  for (const [line, text] of entry.lines) line.hidden = !rest.every((word) => text.includes(word));
  const opens = rest.length > 0 && entry.lines.some(([line]) => !line.hidden);
  if (opens !== entry.opened) entry.fold.open = entry.opened = opens;
  entry.item.hidden = rest.length > 0 && !opens;
}

for (const box of document.querySelectorAll("input[data-filters]")) {
  const list = box.dataset.filters;
  let entries;
  const search = () => {
    if (!entries && !box.value) return;
    entries ??= [...document.getElementById(list).children].map(entryOf);
    const words = plain(box.value).split(/\s+/);
    for (const entry of entries) filter(entry, words);
    box.nextElementSibling.value = `${entries.filter(({ item }) => !item.hidden).length} of ${entries.length}`;
  };
  // The address holds the search, so that Back, a reload and a copied link all keep it.
  const remember = () => {
    const address = new URL(location);
    box.value ? address.searchParams.set(list, box.value) : address.searchParams.delete(list);
    history.replaceState(null, "", address);
  };
  box.autocomplete = "off";
  box.value = new URLSearchParams(location.search).get(list) ?? "";
  search();
  box.addEventListener("input", () => (search(), remember()));
  // An earlier place on this page may be from before the search, which going back to it must not undo.
  addEventListener("popstate", remember);
}

// Going back returns to the very hit. A write-up that was opened by its address has nothing to go back to.
let hasMoved = false;
addEventListener("hashchange", () => (hasMoved = true));
addEventListener("click", (event) => {
  if (hasMoved && event.target.matches("[data-back]")) event.preventDefault(), history.back();
});
