// The report: a whole programme, its shots by scene, and its video where the browser can play it.

const { programme } = timeline;
const [video, still, skimButton] = ["video", "still", "skim"].map(byId);
const skimming = () => skimButton.ariaPressed === "true";
const videoTime = () => Math.max(video.currentTime - origin, 0);
let origin = data.origin; // The browser's time for the first frame.
let currentCard;

function shotCard(shot, index) {
  const { thumbnail, words } = data.shots[index];
  const length = programme.endOf(programme.shots, index) - shot.time;
  Object.assign(shot, { name: `Shot ${index + 1}`, words });
  shot.image = thumbnail && make("img", { src: thumbnail, alt: "", onload: () => timeline.redraw() });
  const onclick = () => {
    timeline.seek(shot.time);
    byId("screen").scrollIntoView({ block: "nearest" });
  };
  shot.card = make(
    "button",
    { className: "card", title: words, onclick },
    shot.image,
    make("span", {}, make("b", {}, shot.name), quiet(` ${clock(shot.time)} · ${length.toFixed(1)} s`)),
    quiet(words),
  );
  return shot.card;
}

function showScenes() {
  const grids = programme.scenes.map((scene, index) => {
    scene.name = `Scene ${index + 1}`;
    const span = `${clock(scene.time)} to ${clock(programme.endOf(programme.scenes, index))}`;
    const heading = make("div", { className: "bar" }, make("h2", {}, scene.name), quiet(span));
    const grid = make("div", { className: "cards" });
    byId("scenes").append(make("section", {}, heading, grid));
    return grid;
  });
  programme.shots.forEach((shot, index) => {
    grids[indexAt(programme.scenes, shot.time)].append(shotCard(shot, index));
  });
}

function showShot(time) {
  const shot = programme.shots[indexAt(programme.shots, time)];
  if (shot.card === currentCard) return;
  if (currentCard) currentCard.ariaCurrent = null;
  currentCard = shot.card;
  currentCard.ariaCurrent = "true";
  still.hidden = !shot.image || !video.hidden;
  if (shot.image) still.src = shot.image.src;
}

function seekVideo(time) {
  // Just inside the frame, or rounding shows the last one of the shot before.
  if (!video.hidden) video.currentTime = origin + time + 0.002;
  showShot(time);
}

function followVideo() {
  if (video.paused) return;
  if (skimming()) {
    const next = programme.skim.find((segment) => segment.end > videoTime());
    if (!next) video.pause();
    else if (next.time > videoTime()) seekVideo(next.time);
  }
  timeline.reveal(videoTime());
  showShot(videoTime());
  requestAnimationFrame(followVideo);
}

function setPlayable(playable) {
  video.hidden = !playable;
  still.hidden = playable || !still.src;
  byId("choose").hidden = playable;
  skimButton.hidden = !playable || !programme.skim.length;
  seekVideo(timeline.playhead);
}

// A browser that knows only the sound's codec would play it over an empty picture.
video.onloadedmetadata = () => setPlayable(video.videoWidth > 0 || !programme.format.width);
video.onerror = () => setPlayable(false);
video.onplay = followVideo;
video.onpause = () => (skimButton.ariaPressed = "false");
video.onseeking = () => {
  if (Math.abs(videoTime() - timeline.playhead) < 0.003) return;
  timeline.reveal(videoTime());
  showShot(videoTime());
};
skimButton.onclick = () => {
  if (skimming()) return video.pause();
  skimButton.ariaPressed = "true";
  timeline.seek(programme.skim[0].time);
  video.play();
};
byId("choose").onclick = () => byId("file").click();
byId("file").onchange = ({ target: { files: [file] } }) => {
  if (!file) return;
  // A converted copy begins at zero, whatever the original did.
  origin = decodeURIComponent(data.video).split("/").at(-1) === file.name ? data.origin : 0;
  video.src = URL.createObjectURL(file);
};
timeline.canvas.addEventListener("keydown", (event) => {
  if (event.key !== " " || video.hidden) return;
  event.preventDefault();
  if (video.paused) video.play();
  else video.pause();
});
timeline.onSeek = seekVideo;

programme.begin = programme.shots[0].time = programme.scenes[0].time = data.events[0].time;
data.events.forEach((event) => programme.add(event));
showSummary(programme);
showScenes();
const listed = data.events.filter(({ type }) => type !== "shot" && type !== "saliency");
for (const event of listed.sort((a, b) => a.time - b.time)) byId("events").append(eventRow(event));
roam(byId("events"));
roam(byId("scenes"));
timeline.fit();
setPlayable(false);
if (data.video) video.src = data.video;
