// What is known of one source, and how to say it. Every list is in time order.

const CURVES = ["fused", "audio", "visual", "text"];
const SURE = 0.95; // Most true boundaries score above this.
const DATED = 1e8; // A later time is a Unix time, as a feed's are.
const BRIDGED = "the timestamps jumped"; // The one gap whose duration is not time that passed.

class Programme {
  begin = 0; // Before this, a live source's history has been forgotten.
  end = 0;
  format = {};
  shots = [{ time: 0 }];
  scenes = [{ time: 0 }];
  saliency = [];
  skim = [];
  dropped = []; // Segments that the editor took out of the skim.
  content = [];
  marks = []; // Breaks, cues and trouble with the stream.
  outages = []; // These spans have no end while they last.
  signals = { black: [], silence: [], freeze: [] };
  lasting = {}; // The seconds for which each signal has now been on, by the engine's word.
  away = 0; // The seconds for which it has now been out. An engine that dies sends no event.

  add(event) {
    const { shots, scenes, saliency, skim, content } = this;
    const list = { shot: shots, scene: scenes, saliency, skim, content }[event.type];
    if (Array.isArray(list)) this.#append(list, event);
    else if (event.type === "signal") this.#addSignal(event);
    else if (event.type === "stream") this.#addStream(event);
    else if (["break", "cue"].includes(event.type)) insert(this.marks, event);
  }

  #append(list, item) {
    item.odd = !list.at(-1)?.odd; // Neighbours differ in shade.
    list.push(item);
  }

  #addSignal({ kind, state, time }) {
    const spans = this.signals[kind] ?? []; // An unknown kind has no lane.
    if (state === "start") spans.push({ time });
    else if (state === "end" && spans.length) spans.at(-1).end ??= time;
    else if (state === "end") spans.push({ time: 0, end: time });
  }

  #addStream(event) {
    const { state, time, duration } = event;
    const outage = this.outages.at(-1);
    const away = outage && !outage.end;
    if (state === "started" && outage) {
      // Nothing goes on from one run into the next.
      for (const spans of Object.values(this.signals)) if (spans.length) spans.at(-1).end ??= outage.time;
      for (const list of [this.shots, this.scenes, this.content]) this.#append(list, { time });
    }
    if (state === "started" || state === "format") this.format = { ...this.format, ...event };
    else if (state === "dropped" || event.reason === BRIDGED) insert(this.marks, event);
    else if (state === "reconnected" && away) outage.end = time;
    else if (state === "reconnected") this.outages.push({ time: time - duration, end: time });
    else if ((state === "gap" || state === "ended") && !away) {
      const start = event.start ?? time;
      this.outages.push({ time: start, end: duration === undefined ? undefined : start + duration });
    }
  }

  forget(before) {
    this.begin = before;
    const { shots, scenes, saliency, skim, content, marks, outages, signals } = this;
    for (const list of [shots, scenes, saliency, skim, content, marks, outages, ...Object.values(signals)]) {
      list.splice(0, indexAt(list, before));
    }
  }

  // The outages, each with an end. The source's own end is none.
  get absences() {
    const isTold = !this.away || (this.outages.length && !this.outages.at(-1).end);
    return [...this.outages, ...(isTold ? [] : [{ time: this.end - this.away }])]
      .map(({ time, end = this.end }) => ({ time, end }))
      .filter(({ time, end }) => end - time > 0.01);
  }

  // Why there is nothing to show of an analysis, or in one of its lanes, if that is so.
  lacks(analysis, lane = analysis) {
    const { analyses, mute } = this.format;
    if (this.isSoundAlone && ["shots", "scenes", "black", "freeze"].includes(lane)) return "no picture";
    if (mute && ["speech", "silence"].includes(lane)) return "no sound track";
    // One that was not asked for may have been made for another's sake.
    const found = this[analysis]?.length > (analysis === "skim" ? 0 : 1);
    return analyses && !analyses.includes(analysis) && !found ? "not analysed" : "";
  }

  get isSoundAlone() {
    return Boolean(this.format.analyses) && !this.format.width;
  }

  // Where item `index` of the shots or scenes ends.
  endOf(list, index) {
    return list[index + 1]?.time ?? this.end;
  }

  get frameRate() {
    const [frames, seconds = 1] = (this.format.frame_rate ?? "").split("/");
    return frames / seconds;
  }
}

const isDoubtful = (shot) => shot.confidence < SURE;

// The index of the last item at or before `time`, or -1.
function indexAt(list, time) {
  let low = 0;
  for (let high = list.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (list[middle].time <= time + 1e-4) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

const itemAt = (list, time) => list[indexAt(list, time)];

function nearest(list, time) {
  const index = indexAt(list, time);
  const [before, after] = [list[index], list[index + 1]];
  return !before || after?.time - time < time - before.time ? after : before;
}

function insert(list, item) {
  list.splice(indexAt(list, item.time) + 1, 0, item);
}

// A length, a media time, or the local time of day.
function clock(time, digits = 0) {
  const dated = time > DATED;
  const count = dated ? (time - 60 * new Date(1000 * time).getTimezoneOffset()) % 86400 : time;
  const units = Math.floor(count * 10 ** digits + 1e-3);
  const whole = Math.floor(units / 10 ** digits);
  const pad = (number, width = 2) => String(number).padStart(width, "0");
  const minutes = Math.floor(whole / 60);
  const hours = pad(Math.floor(minutes / 60), dated ? 2 : 1);
  const lead = minutes < 60 && !dated ? minutes : `${hours}:${pad(minutes % 60)}`;
  return `${lead}:${pad(whole % 60)}${digits ? `.${pad(units % 10 ** digits, digits)}` : ""}`;
}

const seconds = (length) => (length < 60 ? `${length.toFixed(1)} s` : clock(length));
const sureness = ({ confidence }) => `${Math.floor(100 * confidence + 1e-6)}% sure`;

function describe(event) {
  const sure = sureness(event);
  switch (event.type) {
    case "shot":
      return `${event.transition}, ${sure}`;
    case "scene":
      return `from shot ${event.shot + 1}, ${sure}`;
    case "skim":
      return `${seconds(event.end - event.time)}, score ${event.score.toFixed(2)}`;
    case "signal":
      return `${event.kind} ${event.state}s`;
    case "content":
      return `${event.kind}, ${sure}`;
    case "break":
      return event.reasons.join(", ");
    case "cue":
      return event.command + (event.duration ? ` for ${seconds(event.duration)}` : "");
    default: {
      const joint = { reconnected: "after", gap: "of", dropped: "for" }[event.state];
      const length = joint && event.duration ? ` ${joint} ${seconds(event.duration)}` : "";
      return [event.state && event.state + length, event.reason].filter(Boolean).join(": ");
    }
  }
}
