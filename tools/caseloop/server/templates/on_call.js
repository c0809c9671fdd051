const box = document.querySelector("#q");
box?.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) box.form.requestSubmit();
});
const sentSize = (text) => `${new URLSearchParams({ q: text.replaceAll("\n", "\r\n") })}`.length;
addEventListener("submit", (event) => {
  // The server would refuse it too, but here the text stays in the box to be trimmed.
  if (event.target === box?.form && sentSize(box.value) > box.dataset.limit) {
    document.querySelector("#refusal").textContent = box.dataset.tooLong;
    return event.preventDefault();
  }
  // A correction of a large graph takes seconds, so show that the tap was heard, and take no second one.
  if (event.target.method === "post" && event.target.querySelector("[aria-busy]")) return event.preventDefault();
  event.submitter?.setAttribute("aria-busy", "true");
});
addEventListener("pageshow", () => {
  for (const button of document.querySelectorAll("[aria-busy]")) button.removeAttribute("aria-busy");
});
