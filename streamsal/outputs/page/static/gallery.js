// The report's shots, as cards by scene.

let shotCards = new Map(); // By the shot's start. An edit leaves most of them as they are.

function wordsBetween(start, end) {
  const { words } = data;
  return words.slice(indexAt(words, start) + 1, indexAt(words, end) + 1).map(({ text }) => text).join(" ");
}

function showFrom(act) {
  act();
  byId("screen").scrollIntoView({ block: "nearest" });
}

function shotCard(shot, index) {
  const { time } = shot;
  const end = programme.endOf(programme.shots, index);
  const thumbnail = nearest(thumbnails, (time + end) / 2);
  // A shot that the editor divided off has none of its own.
  const own = thumbnail?.time >= time && thumbnail.time < end;
  shot.image = thumbnail?.image;
  Object.assign(shot, { name: `Shot ${index + 1}`, words: wordsBetween(time, end) });
  const look = JSON.stringify([end, shot.transition, shot.confidence]);
  let card = shotCards.get(time);
  if (card?.look !== look) {
    const how = index ? describe(shot) : "first shot";
    card = make(
      "button",
      { look, className: own ? "card" : "card borrowed", onclick: () => showFrom(() => timeline.seek(time)) },
      shot.image?.cloneNode() ?? "",
      make("span", {}, make("b"), quiet(` ${clock(time)} · ${seconds(end - time)}`)),
      isDoubtful(shot) ? make("span", { className: "doubtful" }, `▼ ${how}`) : quiet(how),
      quiet(shot.words),
    );
  }
  card.querySelector("b").textContent = shot.name;
  return (shot.card = card);
}

function sceneSection(scene, index) {
  const grid = make("div", { className: "cards" });
  if (programme.lacks("scenes")) return make("section", {}, grid);
  scene.name = `Scene ${index + 1}`;
  const span = `${clock(scene.time)} to ${clock(programme.endOf(programme.scenes, index))}`;
  const button = make("button", { onclick: () => showFrom(() => timeline.openScene(scene.time)) }, scene.name);
  const facts = quiet(index ? `${span} · ${sureness(scene)}` : span);
  return make("section", {}, make("div", { className: "bar" }, make("h2", {}, button), facts), grid);
}

function showGallery() {
  if (programme.lacks("shots")) return;
  const { scenes, shots } = programme;
  const sections = scenes.map(sceneSection);
  shots.forEach((shot, index) => sections[indexAt(scenes, shot.time)].lastChild.append(shotCard(shot, index)));
  shotCards = new Map(shots.map(({ time, card }) => [time, card]));
  byId("scenes").replaceChildren(...sections);
  roam(byId("scenes"));
}
