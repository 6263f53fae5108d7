// The page is whole without this. It adds the search and lighter controls, and ties each timeline to its clip.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const textsOf = (selector, root) => all(selector, root).map((node) => node.textContent.trim());
const plain = (text) => text.toLowerCase().replaceAll("_", " ");
const [byText, byItem, byWriter] = ["by-text", "by-item", "by-writer"].map((id) => document.getElementById(id));

const samples = all(".sample").map((node) => ({
  node,
  text: plain(textsOf(".searched, [data-item]", node).join(" ")),
  items: textsOf("[data-item]", node),
  writers: textsOf("[data-writer]", node),
}));

function search() {
  const words = plain(byText.value).split(/\s+/);
  for (const { node, text, items, writers } of samples) {
    node.hidden = !(
      words.every((word) => text.includes(word)) &&
      (!byItem.value || items.includes(byItem.value)) &&
      (!byWriter.value || writers.includes(byWriter.value))
    );
  }
  document.getElementById("found").value = `${samples.filter(({ node }) => !node.hidden).length} shown`;
}

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target?.matches(".sample, .pair")) return;
  byText.value = byItem.value = byWriter.value = "";
  search();
  target.open = true;
  target.scrollIntoView();
}

for (const [select, field] of [[byItem, "items"], [byWriter, "writers"]]) {
  for (const name of [...new Set(samples.flatMap((sample) => sample[field]))].sort()) select.add(new Option(name, name));
}
document.getElementById("search").hidden = false;
document.getElementById("search").addEventListener("input", search);
addEventListener("hashchange", reveal);
search();
reveal();

// The browser's own controls would cover a clip this small.
for (const video of all("video")) {
  const toggle = () => (video.paused ? video.play().catch(() => {}) : video.pause());
  const mark = () => (video.parentElement.className = `clip ${video.paused ? "still" : "playing"}`);
  Object.assign(video, { controls: false, tabIndex: 0, onclick: toggle, onplay: mark, onpause: mark });
  video.onkeydown = (event) => event.key === "Enter" && toggle();
  mark();
}

for (const timeline of all(".timeline")) {
  const video = timeline.parentElement.querySelector("video");
  if (!video) continue;
  video.addEventListener("timeupdate", () => {
    timeline.style.setProperty("--at", `${(100 * video.currentTime) / video.duration}%`);
  });
  timeline.addEventListener("click", async (event) => {
    const box = event.target.closest("svg")?.getBoundingClientRect();
    if (!box) return;
    // Playing loads the clip, and with it the duration.
    await video.play();
    video.pause();
    video.currentTime = (video.duration * (event.clientX - box.left)) / box.width;
  });
}
