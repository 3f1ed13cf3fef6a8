// The editor's corrections: steps that are replayed over what was found, and kept in the browser.

const cutAt = (time) => ({ time, start: time, end: time, transition: "cut", confidence: 1 });

// A step is its name and its times. The first names a boundary or a segment by its start.
const STEPS = {
  add: ({ cuts }, time) => insert(cuts, cutAt(time)),
  remove: ({ cuts }, time) => cuts.splice(indexAt(cuts, time), 1),
  move: ({ cuts }, time, to) => Object.assign(itemAt(cuts, time), cutAt(to)),
  confirm: ({ cuts }, time) => (itemAt(cuts, time).confidence = 1),
  scene({ cuts }, time) {
    const cut = itemAt(cuts, time);
    cut.scene = cut.scene ? undefined : { confidence: 1 };
  },
  include: ({ segments }, time, end) => insert(segments, { time, end, score: 1 }),
  keep: ({ segments }, time) => (itemAt(segments, time).dropped = false),
  drop: ({ segments }, time) => (itemAt(segments, time).dropped = true),
  trim: ({ segments }, time, start, end) => Object.assign(itemAt(segments, time), { time: start, end }),
};

class Edits {
  done = [];
  undone = [];
  isKept = true; // Whether the browser let us store them.
  onChange = () => {};
  #found;

  constructor(programme, frames, key) {
    Object.assign(this, { programme, key: `streamsal ${key}` });
    const scenes = new Map(programme.scenes.map((scene) => [scene.shot, scene]));
    const cuts = programme.shots.map((shot, number) => {
      return { ...shot, time: frames.edge(shot.time), scene: scenes.get(number) };
    });
    const segments = programme.skim.map((segment) => {
      return { ...segment, time: frames.exact(segment.time), end: frames.exact(segment.end) };
    });
    this.#found = { cuts: cuts.slice(1), segments };
    // Another tab of the same report would otherwise write over these.
    addEventListener("storage", ({ key }) => key === this.key && this.load());
  }

  load() {
    try {
      [this.done, this.undone] = JSON.parse(localStorage.getItem(this.key)) ?? [[], []];
    } catch {
      this.isKept = false;
    }
    this.#replay();
  }

  make(step) {
    this.done.push(step);
    this.undone = [];
    this.#store();
  }

  // These two return the step.
  undo() {
    this.undone.push(this.done.pop());
    this.#store();
    return this.undone.at(-1);
  }

  redo() {
    this.done.push(this.undone.pop());
    this.#store();
    return this.done.at(-1);
  }

  // Events as JSON lines, from which each command's --edit takes what it needs.
  list(source, listType) {
    const { begin, end, format, shots, scenes, skim } = this.programme;
    const analyses = ["shots", "scenes", "skim"].filter((name) => !this.programme.lacks(name));
    const events = [
      { type: "stream", time: begin, state: "started", frame_rate: format.frame_rate, analyses },
      { type: listType, time: begin, edits: this.done.length },
      ...shots.slice(1).map(({ time, start, end, transition, confidence }) => {
        return { type: "shot", time, start, end, transition, confidence };
      }),
      ...scenes.slice(1).map(({ time, shot, confidence }) => ({ type: "scene", time, shot, confidence })),
      ...skim.map(({ time, end, score }) => ({ type: "skim", time, end, score })),
      { type: "stream", time: end, state: "ended" },
    ];
    return events.map((event) => `${JSON.stringify({ v: 1, ...event, decided: end, source })}\n`).join("");
  }

  #store() {
    try {
      localStorage.setItem(this.key, JSON.stringify([this.done, this.undone]));
    } catch {
      this.isKept = false;
    }
    this.#replay();
  }

  #replay() {
    const { programme } = this;
    Object.assign(this, structuredClone(this.#found));
    for (const [name, ...times] of this.done) STEPS[name](this, ...times);
    const first = () => [{ time: programme.begin }];
    Object.assign(programme, { shots: first(), scenes: first(), skim: [], dropped: [] });
    for (const [index, cut] of this.cuts.entries()) {
      programme.add({ ...cut, type: "shot" });
      if (cut.scene) programme.add({ ...cut.scene, type: "scene", time: cut.time, shot: index + 1 });
    }
    for (const segment of this.segments) {
      programme[segment.dropped ? "dropped" : "skim"].push({ ...segment, type: "skim" });
    }
    this.onChange();
  }
}
