// Keeps the video and the playhead together, and plays the skim.

const { programme } = timeline;
const [video, skimButton] = ["video", "skim"].map(byId);
const skimming = () => skimButton.ariaPressed === "true";
const videoTime = () => Math.min(Math.max(video.currentTime - origin, programme.begin), programme.end);
const REMEDY = "Open a playable copy, or have one written beside the report with report --playable.";
let origin = 0; // The browser's time for the source's zero.
let beyond; // A time that is sought, but past what the browser takes for the video's end.
let opening; // The address of the video that was last asked for.
let segmentTimer;

function seekVideo(time) {
  if (video.hidden) return;
  const target = origin + frames.inside(time);
  const wasBeyond = beyond !== undefined;
  const endsEarly = video.duration < origin + programme.end - LENGTH_SLACK;
  beyond = endsEarly && target > video.duration ? time : undefined;
  video.currentTime = Math.min(target, video.duration - 0.001);
  video.style.visibility = beyond === undefined ? "" : "hidden";
  if (beyond !== undefined) {
    warn(`The browser has to read its way to this point, if the video reaches so far. ${REMEDY}`);
  } else if (wasBeyond) warn("");
  byId("choose").hidden = beyond === undefined;
  timeline.redraw();
}

function play() {
  if (!video.hidden) video.play().catch(() => {}); // A pause may come before it has begun.
}

function followVideo() {
  if (video.hidden || video.paused || beyond !== undefined) return;
  if (skimming()) keepToSkim();
  timeline.reveal(videoTime());
}

// A tab in the background paints no frames, so a timer ends each segment.
function keepToSkim() {
  const { skim } = programme;
  const time = videoTime();
  const segment = skim.find(({ end }) => end > time + 0.01);
  clearTimeout(segmentTimer);
  if (!segment) {
    stopSkim();
    if (skim.length) seekVideo(frames.start(skim.at(-1).end - 0.01));
  } else if (segment.time > time) seekVideo(segment.time);
  else segmentTimer = setTimeout(followVideo, (1000 * (segment.end - time)) / video.playbackRate);
}

function stopSkim() {
  skimButton.ariaPressed = "false";
  video.pause();
}

function setPlayable(playable) {
  video.hidden = !playable;
  byId("choose").hidden = playable;
  byId("accept").hidden = true;
  if (playable) warn("");
  else stopSkim();
  beyond = undefined;
  seekVideo(timeline.playhead);
  timeline.redraw();
}

function whyUnplayable(name) {
  if (/\.(ts|m2ts|mts|trp)$/i.test(name)) return `${name} is a transport stream, which this browser cannot play.`;
  return `${name} is missing, or in a format that this browser cannot play.`;
}

async function openVideo(src, name) {
  opening = src;
  setPlayable(false);
  const found = await examine(video, src, programme, thumbnails);
  if (opening !== src) return;
  if (found.origin === undefined) return warn(`${whyUnplayable(name)} ${REMEDY}`);
  origin = found.origin;
  if (!found.doubt) return setPlayable(true);
  warn(`${name} does not seem to be this programme: ${found.doubt}.`);
  byId("accept").hidden = false;
}

function openLinkedVideo() {
  if (data.video) return openVideo(data.video, data.videoName);
  setPlayable(false);
  warn(`No video is linked to this report. ${REMEDY}`);
}

video.onplay = function animate() {
  followVideo();
  if (!video.paused) requestAnimationFrame(animate);
};
video.ontimeupdate = followVideo;
video.onerror = () => {
  if (video.hidden) return;
  setPlayable(false);
  warn(`The browser could not go on playing the video. ${REMEDY}`);
};
// The frame on display and the one that an edit takes must be the same.
video.onpause = () => {
  if (!video.hidden && !video.ended && video.paused && beyond === undefined) {
    timeline.seek(frames.start(videoTime()));
  }
};
video.onended = () => beyond === undefined && stopSkim();
video.onseeking = () => {
  if (video.hidden || beyond !== undefined) return;
  if (frames.number(videoTime()) !== frames.number(timeline.playhead)) timeline.reveal(videoTime());
};
// Chromium takes too early an end for an MP4 that starts late, and moves it on with each seek there.
video.ondurationchange = () => beyond !== undefined && !video.seeking && seekVideo(beyond);
video.onseeked = () => video.duration > video.currentTime + 0.01 && video.ondurationchange();

skimButton.onclick = () => {
  if (skimming()) return stopSkim();
  timeline.seek(programme.skim[0].time);
  skimButton.ariaPressed = "true";
  byId("screen").scrollIntoView({ block: "nearest" });
  play();
};
byId("accept").onclick = () => setPlayable(true);
byId("choose").onclick = () => byId("file").click();
byId("file").onchange = ({ target: { files: [file] } }) => file && openVideo(URL.createObjectURL(file), file.name);

timeline.isPlaying = () => !video.paused;
timeline.onScene = play;
timeline.onSeek = (time) => {
  if (!(itemAt(programme.skim, time)?.end > time)) skimButton.ariaPressed = "false";
  seekVideo(time);
};
