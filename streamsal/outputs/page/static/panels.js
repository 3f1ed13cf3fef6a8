// Everything around the timeline. Users' text only ever enters the page as text nodes.

const UNLISTED = ["saliency", "keywords"]; // Too many to read.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const timeline = new Timeline(byId("lanes"));

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function tinted(colour, element) {
  element.style.setProperty("--tint", `var(--${colour})`);
  return element;
}

const quiet = (text) => make("span", { className: "quiet" }, text);
const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

// Writing the same text again would have a screen reader repeat it.
function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function warn(text) {
  say("warning", text);
  byId("notice").hidden = !text;
}

function showSummary(programme) {
  const { begin, end, format: { width, height } } = programme;
  const rate = programme.frameRate && `${+programme.frameRate.toFixed(3)} fps`;
  const span = begin ? `${clock(begin)} to ${clock(end)}` : end && clock(end);
  const facts = [span, programme.isSoundAlone && "sound alone", width && `${width}×${height}`, rate];
  byId("facts").textContent = facts.filter(Boolean).join(" · ");
  const skim = programme.skim.reduce((sum, segment) => sum + segment.end - segment.time, 0);
  const count = (type, number) => [type, `${type}s`, number, number === 1 ? type : `${type}s`];
  const counts = [
    count("scene", programme.scenes.length),
    count("shot", programme.shots.length),
    count("break", programme.marks.filter((mark) => mark.type === "break").length),
    ["skim", "skim", clock(skim), "of skim"],
  ];
  byId("counts").replaceChildren(
    ...counts
      .filter(([, analysis]) => end && !programme.lacks(analysis))
      .map(([type, , figure, noun]) => tinted(type, make("li", {}, make("b", {}, figure), ` ${noun}`))),
  );
}

function showMoment(programme, time) {
  const at = (list) => itemAt(list, time) ?? {};
  const { scenes, shots, content, absences } = programme;
  const isOut = absences.some((absence) => absence.time < time && time <= absence.end);
  const saliency = isOut ? {} : at(programme.saliency);
  byId("clock").textContent = clock(time, 2);
  const place = [at(scenes).name, at(shots).name, at(content).kind, saliency.speech >= 0.5 && "speech"];
  byId("place").textContent = isOut ? "no input" : place.filter(Boolean).join(" · ");
  byId("meters").replaceChildren(
    ...CURVES.map((name) => {
      const row = make("p", {}, name, make("i"), quiet(saliency[name]?.toFixed(2) ?? "–"));
      row.style.setProperty("--share", `${100 * (saliency[name] ?? 0)}%`);
      return tinted(name, row);
    }),
  );
}

function eventRow(event) {
  const cells = [quiet(clock(event.time, 2)), make("b", {}, event.type), describe(event)];
  const button = make("button", { onclick: () => timeline.seek(event.time) }, ...cells);
  return tinted(event.type, make("li", {}, button));
}

// Mark the row of the playhead's event, and scroll its list, but not the page, to show it.
function pointAt(row) {
  const list = byId("events");
  const marked = list.querySelector("[aria-current]");
  if (marked === row?.firstChild) return;
  if (marked) marked.ariaCurrent = null;
  if (!row) return;
  row.firstChild.ariaCurrent = "true";
  const top = row.offsetTop - list.scrollTop;
  if (top < 0 || top + row.offsetHeight > list.clientHeight) list.scrollTop += top - list.clientHeight / 2;
}

// A list is one stop for Tab, and the arrow keys move within it.
function roam(list) {
  const buttons = () => [...list.querySelectorAll("button:not([hidden])")];
  list.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    const all = step ? buttons() : [];
    const next = all[all.indexOf(event.target) + step];
    if (!next) return;
    event.preventDefault();
    event.target.tabIndex = -1;
    next.tabIndex = 0;
    next.focus();
  };
  buttons().forEach((button, index) => (button.tabIndex = index ? -1 : 0));
}

byId("in").onclick = () => timeline.zoom(2);
byId("out").onclick = () => timeline.zoom(0.5);
byId("fit").onclick = () => timeline.fit();
byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || system) === "dark" ? "light" : "dark";
  timeline.redraw();
};
