// What is known of one source, and how to say it. Every list is in time order.

const CURVES = ["fused", "audio", "visual", "text"];

class Programme {
  begin = 0; // Before this, a live source's history has been forgotten.
  end = 0;
  format = {};
  shots = [{ time: 0 }];
  scenes = [{ time: 0 }];
  saliency = [];
  skim = [];
  marks = []; // Breaks, cues and trouble with the stream.
  signals = { black: [], silence: [], freeze: [] };

  add(event) {
    this.end = Math.max(this.end, event.time, event.end ?? 0);
    const lists = { shot: this.shots, scene: this.scenes, saliency: this.saliency, skim: this.skim };
    if (event.type in lists) {
      event.odd = !lists[event.type].at(-1)?.odd; // Neighbours differ in shade.
      lists[event.type].push(event);
    } else if (event.type === "signal") {
      const spans = this.signals[event.kind] ?? []; // An unknown kind has no lane.
      if (event.state === "start") spans.push({ time: event.time });
      else if (event.state !== "end") return;
      else if (spans.length) spans.at(-1).end = event.time;
      else spans.push({ time: this.begin, end: event.time });
    } else if (event.state === "started" || event.state === "format") {
      this.format = { ...this.format, ...event };
    } else if (["break", "cue", "stream"].includes(event.type) && event.state !== "ended") {
      this.marks.splice(indexAt(this.marks, event.time) + 1, 0, event);
    }
  }

  forget(before) {
    this.begin = Math.max(this.begin, before);
    const { shots, scenes, saliency, skim, marks, signals } = this;
    for (const list of [shots, scenes, saliency, skim, marks, ...Object.values(signals)]) {
      list.splice(0, indexAt(list, before));
    }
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

function clock(seconds, digits = 0) {
  const units = Math.floor(seconds * 10 ** digits + 1e-3);
  const whole = Math.floor(units / 10 ** digits);
  const pad = (number, width = 2) => String(number).padStart(width, "0");
  const minutes = Math.floor(whole / 60);
  const lead = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${pad(minutes % 60)}`;
  return `${lead}:${pad(whole % 60)}${digits ? `.${pad(units % 10 ** digits, digits)}` : ""}`;
}

function describe(event) {
  const sure = `${Math.round(100 * event.confidence)}% sure`;
  const seconds = (length) => `${length.toFixed(1)} s`;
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
    default:
      return [event.state, event.reason].filter(Boolean).join(": ");
  }
}
