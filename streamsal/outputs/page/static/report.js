// The report: a whole programme to check and correct, with its video where the browser can play it.

const WORDS_SECONDS = 15; // Without shots, words are shown in stretches of this length.

let listed = []; // The events beside the picture, each with its row.
let currentCard;

function showEvents() {
  const fixed = data.events.filter(({ type }) => !["shot", "scene", "skim", ...UNLISTED].includes(type));
  listed = [...fixed, ...programme.scenes.slice(1), ...programme.skim].sort((a, b) => a.time - b.time);
  byId("events").replaceChildren(...listed.map((event) => (event.row ??= eventRow(event))));
  roam(byId("events"));
}

function showShot() {
  const { playhead } = timeline;
  const shot = itemAt(programme.shots, playhead);
  const from = playhead - (playhead % WORDS_SECONDS);
  say("words", shot.words ?? wordsBetween(from, from + WORDS_SECONDS));
  const image = (video.hidden || beyond !== undefined) && (shot.image ?? thumbnails[0]?.image);
  byId("still").hidden = !image;
  if (image && byId("still").src !== image.src) byId("still").src = image.src;
  if (programme.isSoundAlone) say("caption", "Sound alone: no picture, shots or scenes");
  else say("caption", image ? "Thumbnail" : "");
  if (shot.card === currentCard) return;
  if (currentCard) currentCard.ariaCurrent = null;
  currentCard = shot.card;
  currentCard.ariaCurrent = "true";
}

timeline.onPaint = () => {
  showShot();
  showDesk();
  pointAt(itemAt(listed, timeline.playhead)?.row);
  skimButton.hidden = video.hidden || !programme.skim.length;
};

timeline.playhead = programme.begin = data.events[0].time;
programme.end = data.end;
data.events.forEach((event) => programme.add(event));
const frames = new Frames(programme, data.frames);
const thumbnails = data.thumbnails.map(({ time, src }) => {
  return { time, image: make("img", { src, alt: "", onload: () => timeline.redraw() }) };
});
const edits = new Edits(programme, frames, data.key);
edits.onChange = () => {
  showGallery();
  showEvents();
  showSummary(programme);
  timeline.redraw();
};
edits.load();
byId("desk").hidden = false;
byId("screen").classList.toggle("sound", programme.isSoundAlone);
timeline.fit();
openLinkedVideo();
