// A page is whole without this. It gives each clip a button, and ties each timeline to its clip.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// The browser's own controls would cover a clip this small.
for (const video of all("video")) {
  const button = video.parentElement.appendChild(document.createElement("button"));
  const mark = () => {
    button.className = video.paused ? "still" : "playing";
    button.ariaLabel = `${video.paused ? "Play" : "Pause"}: ${video.ariaLabel}`;
  };
  Object.assign(video, { controls: false, tabIndex: -1, onplay: mark, onpause: mark });
  button.onclick = () => (video.paused ? video.play().catch(() => {}) : video.pause());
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
