const byId = (id) => document.getElementById(id);
const exhibits = JSON.parse(byId("exhibits").textContent);

watchTables(exhibits);
watchCharts(exhibits.figures);

for (const select of document.querySelectorAll(".choice > label select")) {
  const alternatives = select.closest(".choice").querySelectorAll(":scope > .alternative");
  select.addEventListener("change", () =>
    alternatives.forEach((alternative, at) => alternative.classList.toggle("away", at !== select.selectedIndex)),
  );
}

async function resultFile() {
  const { type, textContent } = byId("result");
  if (type !== "application/gzip") return textContent + "\n";
  const packed = new Blob([fromBase64(textContent)]).stream();
  return new Response(packed.pipeThrough(new DecompressionStream("gzip"))).text();
}

byId("save-json").addEventListener("click", async ({ target }) =>
  save(`${target.dataset.name}.json`, await resultFile(), "application/json"),
);
byId("save-workbook").addEventListener("click", ({ target }) =>
  save(
    `${target.dataset.name}.xlsx`,
    fromBase64(exhibits.workbook),
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
  ),
);
byId("print").addEventListener("click", () => print());
byId("print").hidden = Boolean(editor);

// Paper gets the notes, but only the detail that the reader has opened.
addEventListener("beforeprint", () => {
  const closed = [...document.querySelectorAll("details:not([open], .detail)")];
  closed.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
});

// The contents mark the section that is being read.
const reading = new IntersectionObserver(
  (entries) =>
    entries.forEach(({ target, isIntersecting }) =>
      document.querySelector(`nav a[href="#${target.id}"]`).setAttribute("aria-current", isIntersecting),
    ),
  { rootMargin: "-20% 0px -79% 0px" },
);
document.querySelectorAll("main > section").forEach((section) => reading.observe(section));
