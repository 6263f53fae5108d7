// This adds the report's searches, and opens the sample that a link leads to. It follows viewer.js.
const textsOf = (selector, root) => all(selector, root).map((node) => node.textContent.trim());
const plain = (text) => text.toLowerCase().replace(/[_:\s]+/g, " ");

function search(box) {
  // A word such as mine_block:stone is looked for as a whole.
  const words = box.querySelector("input").value.split(/\s+/).filter(Boolean).map(plain);
  const chosen = all("select", box).filter((select) => select.value);
  const choicesIn = (node) => chosen.filter(({ dataset, value }) => textsOf(`[data-${dataset.by}]`, node).includes(value));
  const wordsIn = (node) => words.filter((word) => plain(textsOf(".searched", node).join(" | ")).includes(word));
  const nodes = all(box.dataset.for);
  for (const node of nodes) {
    node.hidden = wordsIn(node).length < words.length || choicesIn(node).length < chosen.length;
    // An event that is searched for comes first in its list, which scrolls.
    for (const event of all("ul.events li", node)) {
      event.classList.toggle("hit", wordsIn(event).length + choicesIn(event).length > 0);
    }
  }
  box.querySelector("output").value = `${nodes.filter((node) => !node.hidden).length} shown`;
}

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  const sample = target?.closest(".sample, .pair");
  if (!sample) return;
  if (sample.hidden) {
    const box = sample.parentElement.querySelector(".search");
    for (const field of all("input, select", box)) field.value = "";
    search(box);
  }
  sample.open = true;
  target.scrollIntoView();
}

for (const box of all(".search")) {
  for (const select of all("select", box)) {
    const names = new Set(textsOf(`${box.dataset.for} [data-${select.dataset.by}]`));
    for (const name of [...names].sort()) select.add(new Option(name, name));
  }
  box.hidden = false;
  box.addEventListener("input", () => search(box));
  // After Back, the browser fills the fields in again, and tells nobody.
  for (const name of ["pageshow", "popstate"]) addEventListener(name, () => setTimeout(search, 0, box));
  search(box);
}
// A second click on one link does not change the address.
for (const link of all('a[href^="#sample-"]')) link.addEventListener("click", () => reveal(link.hash));
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
