const [search, method, having, count] = ["search", "method", "having", "count"].map((id) =>
  document.getElementById(id),
);
const transcripts = [...document.querySelectorAll(".transcript")].map((element) => ({
  element,
  text: element.textContent.toLowerCase(),
}));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const { element, text } of transcripts) {
    element.hidden = !(
      words.every((word) => text.includes(word)) &&
      (!method.value || element.dataset.method === method.value) &&
      (!having.value || element.querySelector(having.value))
    );
  }
  const shown = transcripts.filter(({ element }) => !element.hidden);
  if (shown.length === 1) shown[0].element.open = true;
  count.textContent = `${shown.length} of ${transcripts.length} shown`;
}

for (const control of [search, method, having]) control.addEventListener("input", filter);
filter();
