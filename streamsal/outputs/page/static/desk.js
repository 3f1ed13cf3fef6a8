// The editor's buttons and keys. They act on the frame at the playhead, and what is nearest to it.

const here = () => frames.start(timeline.playhead);
const doubtful = () => edits.cuts.filter(isDoubtful);
const currentSegment = () => edits.segments.find(({ time, end }) => time <= here() && here() < end);
let saved; // The steps that the last saved list held.

function moving(cut, to) {
  const index = edits.cuts.indexOf(cut);
  const [low, high] = [programme.shots[index].time, programme.endOf(programme.shots, index + 1)];
  return to > low && to < high && to !== cut.time && ["move", cut.time, to];
}

function trimming(segment, start = segment?.time, end = segment?.end) {
  if (!segment || (start === segment.time && end === segment.end)) return;
  const index = edits.segments.indexOf(segment);
  const overlaps = start < edits.segments[index - 1]?.end || end > edits.segments[index + 1]?.time;
  return start < end && !overlaps && ["trim", segment.time, start, end];
}

// The shot at the playhead, as far as no segment holds it. Without shots, five seconds.
function including() {
  const { shots } = programme;
  const [index, before] = [indexAt(shots, here()), indexAt(edits.segments, here())];
  const [start, end] = programme.lacks("shots")
    ? [here(), frames.edge(here() + 5)]
    : [shots[index].time, programme.endOf(shots, index)];
  const [low, high] = [edits.segments[before]?.end ?? 0, edits.segments[before + 1]?.time ?? end];
  return ["include", Math.max(start, low), Math.min(end, high)];
}

// The step that each button would make now, if any. Between segments, a trim lengthens one.
function possibleSteps() {
  const [time, cut, segment] = [here(), nearest(edits.cuts, here()), currentSegment()];
  const [before, after] = [0, 1].map((later) => edits.segments[indexAt(edits.segments, time) + later]);
  return {
    confirm: cut?.confidence < 1 && ["confirm", cut.time],
    remove: cut && ["remove", cut.time],
    move: cut && moving(cut, time),
    add: !programme.lacks("shots") && time > programme.begin && time !== cut?.time && ["add", time],
    scene: cut && !programme.lacks("scenes") && ["scene", cut.time],
    keep: segment ? segment.dropped && ["keep", segment.time] : including(),
    drop: segment && !segment.dropped && ["drop", segment.time],
    start: trimming(segment ?? after, time),
    end: trimming(before, undefined, frames.start(time, 1)),
  };
}

function goTo(time) {
  video.pause();
  timeline.seek(time);
}

function goToDoubt(direction) {
  const cuts = doubtful();
  const next = direction > 0 ? cuts.find(({ time }) => time > here()) : cuts.findLast(({ time }) => time < here());
  if (cuts.length) goTo((next ?? cuts.at(direction > 0 ? 0 : -1)).time);
}

function saveList() {
  const href = URL.createObjectURL(new Blob([edits.list(data.name, data.listType)]));
  make("a", { href, download: `${data.name}.edits.jsonl` }).click();
  saved = JSON.stringify(edits.done);
  showDesk();
}

function showDesk() {
  const enabled = { ...possibleSteps(), doubt: doubtful().length, undo: edits.done.length, redo: edits.undone.length };
  for (const [id, can] of Object.entries(enabled)) byId(id).disabled = !can;
  const [cut, segment] = [nearest(edits.cuts, here()), currentSegment()];
  byId("doubt").textContent = doubtful().length ? `Next of ${doubtful().length} doubtful` : "None doubtful";
  byId("scene").ariaPressed = Boolean(cut?.scene);
  const away = cut && frames.number(cut.time) - frames.number(here());
  const where = away ? `${counted(Math.abs(away), "frame")} ${away > 0 ? "on" : "back"}` : "here";
  say("boundary", cut ? `${clock(cut.time, 2)}, ${where}: ${describe({ ...cut, type: "shot" })}` : "");
  const span = segment && `${clock(segment.time, 2)} to ${clock(segment.end, 2)}`;
  say("segment", segment ? `${span}, ${segment.dropped ? "dropped" : "kept"}` : "Not in the skim");
  const kept = edits.isKept ? "kept in this browser" : "lost on closing, unless you save the list";
  const state = saved === JSON.stringify(edits.done) ? "saved for --edit" : kept;
  say("tell", edits.done.length ? `${counted(edits.done.length, "edit")}, ${state}` : "");
}

// Undo and redo show the place that they change.
const ACTIONS = {
  doubt: ({ shiftKey }) => goToDoubt(shiftKey ? -1 : 1),
  back: () => goTo(frames.start(timeline.playhead, -1)),
  forward: () => goTo(frames.start(frames.start(timeline.playhead, 1))),
  undo: () => edits.done.length && goTo(edits.undo()[1]),
  redo: () => edits.undone.length && goTo(edits.redo()[1]),
  save: saveList,
};

function act(id, event) {
  if (id in ACTIONS) return ACTIONS[id](event);
  const step = possibleSteps()[id];
  if (step) edits.make(step);
}

const shortcuts = { BACKSPACE: "remove", "CTRL+SHIFT+Z": "redo" };
for (const button of byId("desk").querySelectorAll("button")) {
  button.onclick = (event) => act(button.id, event);
  shortcuts[button.dataset.key.toUpperCase()] = button.id;
}

addEventListener("keydown", (event) => {
  const held = event.ctrlKey || event.metaKey ? `CTRL+${event.shiftKey ? "SHIFT+" : ""}` : "";
  const id = !event.altKey && shortcuts[held + event.key.toUpperCase()];
  if (id) act(id, event);
  else if (event.key !== " " || video.hidden || event.target.matches("button, video")) return;
  else if (video.paused) play();
  else video.pause();
  event.preventDefault();
});

// Or Space would press the button again, where it is meant to play or pause.
addEventListener("click", ({ detail: byPointer, target }) => {
  if (byPointer && target.closest("button")) timeline.canvas.focus({ preventScroll: true });
});

// Where edges are only a few pixels apart, a drag pans.
timeline.grab = (lane, time, reach) => {
  const isNear = (edge) => Math.abs(edge - time) < reach;
  const dropping = (plan) => (to) => {
    const step = plan(to);
    if (step) edits.make(step);
  };
  if (lane === "shots") {
    const near = edits.cuts.filter((cut) => Math.abs(cut.time - time) < 3 * reach);
    return near.length === 1 && isNear(near[0].time) && dropping((to) => moving(near[0], frames.start(to)));
  }
  const segment = lane === "skim" && edits.segments.find((item) => isNear(item.time) !== isNear(item.end));
  if (!segment) return;
  if (isNear(segment.time)) return dropping((to) => trimming(segment, frames.start(to)));
  return dropping((to) => trimming(segment, undefined, frames.start(to, 1)));
};
timeline.selected = () => nearest(edits.cuts, here());
