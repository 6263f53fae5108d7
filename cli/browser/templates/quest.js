// This shows one step of a quest at a time, and plays their clips one after another. It follows viewer.js.
const steps = all(".step");
const playButton = document.getElementById("play");
const current = () => steps.find((step) => `#${step.id}` === location.hash) ?? steps[0];
const clipOf = (step) => step?.querySelector("video");

function show() {
  for (const step of steps) {
    step.hidden = step !== current();
    if (step.hidden) clipOf(step)?.pause();
    for (const link of all(`a[href="#${step.id}"]`)) link.ariaCurrent = step.hidden ? null : "step";
  }
}

function playFrom(step) {
  history.replaceState(null, "", `#${step.id}`);
  show();
  clipOf(step)?.play().catch(() => {});
}

for (const [number, step] of steps.entries()) {
  const [clip, next] = [clipOf(step), steps[number + 1]];
  if (!clip) continue;
  clip.loop = false;
  clip.addEventListener("ended", () => next && playFrom(next));
  clip.addEventListener("play", () => clipOf(next)?.setAttribute("preload", "auto"));
  for (const name of ["play", "pause"]) {
    clip.addEventListener(name, () => (playButton.textContent = clipOf(current())?.paused ? "Play the quest" : "Pause"));
  }
}
playButton.hidden = !steps.some(clipOf);
playButton.onclick = () => (clipOf(current())?.paused ? playFrom(current()) : clipOf(current())?.pause());
addEventListener("hashchange", () => {
  show();
  current().parentElement.scrollIntoView({ block: "nearest" });
});
show();
