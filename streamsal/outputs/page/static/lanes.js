// Paints a stretch of a programme. The cost follows the canvas's width, not the programme's length.

const GUTTER = 66;
const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600];
// Each lane's label, top, height and analysis.
const LANES = {
  ruler: ["", 0, 18],
  scenes: ["Scenes", 22, 20, "scenes"],
  shots: ["Shots", 46, 48, "shots"],
  saliency: ["Saliency", 100, 76, "saliency"],
  speech: ["Speech", 180, 12, "saliency"],
  skim: ["Skim", 198, 16, "skim"],
  marks: ["Breaks", 220, 16, "breaks"],
  content: ["Content", 242, 16, "content"],
  black: ["Black", 264, 12, "signals"],
  silence: ["Silence", 279, 12, "signals"],
  freeze: ["Freeze", 294, 12, "signals"],
  overview: ["In view", 318, 8],
};
const PLAYHEAD_HEIGHT = 306;
const LANES_HEIGHT = 332;

class Lanes {
  constructor(canvas, programme, from, to) {
    Object.assign(this, { programme, from, to, width: canvas.clientWidth - GUTTER });
    canvas.style.height = `${LANES_HEIGHT}px`;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(LANES_HEIGHT * devicePixelRatio);
    this.pen = canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = "12px system-ui, sans-serif";
    this.pen.textBaseline = "middle";
    this.colours = {};
    for (const name of [...CURVES, "page", "line", "ink", "quiet", "scene", "skim", "break", "alarm"]) {
      canvas.style.color = `var(--${name})`; // Only a real property resolves light-dark().
      this.colours[name] = getComputedStyle(canvas).color;
    }
  }

  paint(playhead, selected) {
    const { pen, programme } = this;
    for (const [name, [label, top, height, analysis]] of Object.entries(LANES)) {
      this.write("quiet", label, 0, top + height / 2);
      pen.save();
      pen.translate(GUTTER, top);
      pen.rect(0, 0, this.width, height);
      pen.clip();
      if (label) this.box("page", 0, 0, this.width, height);
      const lack = analysis && programme.lacks(analysis, name);
      if (lack) this.write("quiet", lack, 7, height / 2);
      if (name in programme.signals) this.signal(name, height);
      else if (!lack || !["scenes", "shots"].includes(name)) this[name](height);
      if (analysis) this.outages(height, name === "shots");
      pen.restore();
      pen.beginPath();
    }
    if (selected) this.line("fused", selected.time, LANES.shots[1] - 3, LANES.shots[2] + 6, 4);
    this.line("ink", playhead, 0, PLAYHEAD_HEIGHT, 2);
  }

  line(colour, time, top, height, width) {
    const x = this.x(time);
    if (x < 0 || x > this.width + 1) return;
    this.box(colour, GUTTER + Math.min(x, this.width - 1) - width / 2, top, width, height);
  }

  x(time) {
    return ((time - this.from) / (this.to - this.from)) * this.width;
  }

  box(colour, x, y, width, height, alpha = 1) {
    Object.assign(this.pen, { fillStyle: this.colours[colour], globalAlpha: alpha });
    this.pen.fillRect(x, y, width, height);
    this.pen.globalAlpha = 1;
  }

  write(colour, text, x, y, room = Infinity) {
    if (room < 20 || this.pen.measureText(text).width > room) return;
    this.pen.fillStyle = this.colours[colour];
    this.pen.fillText(text, x, y);
  }

  // Each visible item as [item, left, width, index], at most one per pixel.
  *visible(list, endOf) {
    let drawn = -Infinity;
    for (let i = Math.max(indexAt(list, this.from), 0); list[i]?.time <= this.to; i++) {
      const left = Math.max(this.x(list[i].time), -1);
      const right = Math.min(this.x(endOf(list[i], i)), this.width + 2);
      if (right < 0 || right < drawn + 1) continue;
      drawn = right;
      yield [list[i], left, Math.max(right - left, 1), i];
    }
  }

  parts(list) {
    return this.visible(list, (_, index) => this.programme.endOf(list, index));
  }

  bars(colour, spans, height, alpha = 1) {
    for (const [, left, width] of this.visible(spans, (span) => span.end ?? this.programme.end)) {
      this.box(colour, left, 0, width, height, alpha);
    }
  }

  signal(kind, height) {
    const { signals, lasting, end } = this.programme;
    this.bars("quiet", signals[kind], height);
    if (lasting[kind]) this.bars("alarm", [{ time: end - lasting[kind] }], height);
  }

  outages(height, labelled) {
    for (const [{ time, end }, left, width] of this.visible(this.programme.absences, (span) => span.end)) {
      this.box("page", left, 0, width, height);
      this.box("alarm", left, 0, width, height, width > 4 ? 0.25 : 1);
      if (labelled) this.write("ink", `out ${seconds(end - time)}`, left + 5, height / 2, width - 7);
    }
  }

  ruler(height) {
    const step = TICKS.find((tick) => this.x(this.from + tick) > 80) ?? 86400;
    for (let n = Math.ceil(this.from / step); n * step <= this.to; n++) {
      const x = Math.round(this.x(n * step));
      this.box("line", x, 2, 1, height);
      this.write("quiet", clock(n * step, step < 1 ? 1 : 0), x + 5, 9, this.width - x - 5);
    }
  }

  scenes(height) {
    for (const [scene, left, width] of this.parts(this.programme.scenes)) {
      this.box("scene", left, 0, width > 4 ? width - 2 : width, height, scene.odd ? 0.42 : 0.24);
      const name = scene.name ?? `from ${clock(Math.max(scene.time, this.programme.begin))}`;
      this.write("ink", name, left + 7, height / 2, width - 12);
    }
  }

  shots(height) {
    const { pen, programme: { shots } } = this;
    const tile = (height * 16) / 9;
    const parts = [...this.parts(shots)];
    // Where shots are too narrow to see, show a film strip of some of them.
    const strip = shots[0].image && parts.length > this.width / 14;
    if (strip) {
      const step = (tile * (this.to - this.from)) / this.width;
      for (let n = Math.floor(this.from / step); n * step < this.to; n++) {
        this.picture(shots[indexAt(shots, (n + 0.5) * step)], this.x(n * step), tile, height - 8);
      }
    }
    for (const [shot, left, width] of parts) {
      if (strip) {
        this.box("visual", left, height - 7, 1, 7, 0.7);
        continue;
      }
      this.box("visual", left, 0, width > 4 ? width - 2 : width, height, shot.odd ? 0.42 : 0.24);
      const tiles = Math.max(Math.round(width / tile), 1);
      for (let n = 0; n < tiles; n++) {
        this.picture(shot, left + (n * (width - 2)) / tiles, (width - 2) / tiles, height);
      }
      if (shot.end > shot.start) {
        const [start, end] = [this.x(shot.start), this.x(shot.end)];
        pen.strokeStyle = this.colours.ink;
        pen.stroke(new Path2D(`M${start} 0 L${end} ${height} V0 L${start} ${height} Z`));
      }
    }
    for (const [, left] of this.visible(shots.filter(isDoubtful), (shot) => shot.time + this.pixel)) {
      pen.fillStyle = this.colours.break;
      pen.fill(new Path2D(`M${left - 8} 0 h14 l-6 9 V${height} h-2 V9 Z`));
    }
  }

  get pixel() {
    return (1.01 * (this.to - this.from)) / this.width;
  }

  // The middle of a shot's thumbnail, cropped to fill the box.
  picture(shot, left, width, height) {
    const image = shot?.image;
    if (!image?.naturalWidth || width < 3) return;
    const scale = Math.min(image.naturalWidth / width, image.naturalHeight / height);
    const [x, y] = [image.naturalWidth - width * scale, image.naturalHeight - height * scale];
    this.pen.drawImage(image, x / 2, y / 2, width * scale, height * scale, left, 0, width, height);
  }

  saliency(height) {
    const { pen, programme: { saliency } } = this;
    this.bars("skim", this.programme.skim, height, 0.13);
    const interval = saliency[1] ? saliency[1].time - saliency[0].time : 1;
    // Zoomed out, a point is the mean of the intervals in a few pixels.
    const group = Math.ceil(4 / this.x(this.from + interval));
    const first = Math.max(Math.floor(indexAt(saliency, this.from) / group) - 1, 0) * group;
    const last = Math.min(indexAt(saliency, this.to) + 2 * group, saliency.length - 1);
    for (const name of CURVES.toReversed()) {
      const runs = [[]];
      for (let i = first; i <= last; i += group) {
        const rows = saliency.slice(i, i + group).filter((row) => name in row);
        const mean = rows.reduce((sum, row) => sum + row[name], 0) / rows.length;
        const x = this.x(saliency[i].time + (interval * group) / 2);
        if (rows.length) runs.at(-1).push([x, height - 2 - mean * (height - 8)]);
        else if (runs.at(-1).length) runs.push([]);
      }
      const main = name === "fused";
      pen.strokeStyle = pen.fillStyle = this.colours[name];
      pen.lineWidth = main ? 2.2 : 1.1;
      pen.lineJoin = pen.lineCap = "round";
      for (const run of runs.filter((points) => points.length)) {
        const line = `M${run[0]} L${run.join(" ")}`;
        pen.globalAlpha = 0.16;
        if (main) pen.fill(new Path2D(`${line} V${height} H${run[0][0]} Z`));
        pen.globalAlpha = main ? 1 : 0.75;
        pen.stroke(new Path2D(line));
      }
    }
  }

  speech(height) {
    const { saliency } = this.programme;
    const interval = saliency[1] ? saliency[1].time - saliency[0].time : 1;
    for (const [row, left, width] of this.visible(saliency, ({ time }) => time + interval)) {
      if (row.speech) this.box("audio", left, height * (1 - row.speech), width, height, 0.7);
    }
  }

  content(height) {
    for (const [{ kind }, left, width] of this.parts(this.programme.content)) {
      if (!kind) continue;
      this.box(kind === "programme" ? "line" : "break", left, 0, width, height, 0.55);
      this.write("ink", kind, left + 7, height / 2, width - 12);
    }
  }

  skim(height) {
    this.bars("quiet", this.programme.dropped, height, 0.3);
    this.bars("skim", this.programme.skim, height);
  }

  marks(height) {
    const { marks } = this.programme;
    for (const [mark, left, , index] of this.visible(marks, (item) => item.time)) {
      const colour = { break: "break", cue: "text", stream: "alarm" }[mark.type];
      this.pen.fillStyle = this.colours[colour];
      this.pen.fill(new Path2D(`M${left} 1 l7 7 -7 7 -7 -7 Z`));
      const room = this.x(marks[index + 1]?.time ?? this.to) - left - 20;
      this.write(colour, describe(mark), left + 11, height / 2, room);
    }
  }

  overview(height) {
    const { begin, end } = this.programme;
    const x = (time) => ((time - begin) / (end - begin)) * this.width;
    this.box("quiet", x(this.from), 0, Math.max(x(this.to) - x(this.from), 4), height, 0.4);
  }
}
