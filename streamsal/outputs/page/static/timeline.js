// The timeline's view and playhead, moved by mouse, touch and keyboard.

class Timeline {
  programme = new Programme();
  from = 0;
  to = 1;
  playhead = 0;
  selected = () => undefined; // The boundary that an edit would take.
  onSeek = () => {}; // A person moved the playhead.
  onPan = () => {};
  onScene = () => {}; // A person chose a scene, and the playhead is at its start.
  onPaint = () => {};
  isPlaying = () => false;
  // What dragging from near this time in this lane does with the time where it ends, if anything.
  grab = (lane, time, reach) => undefined;
  #queued = false;

  constructor(canvas) {
    this.canvas = canvas;
    new ResizeObserver(() => this.redraw()).observe(canvas.parentElement);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.redraw();
    canvas.onpointerdown = (event) => this.#press(event);
    canvas.addEventListener("pointermove", (event) => {
      if (!event.buttons) canvas.style.cursor = this.#grabbed(event) ? "col-resize" : "";
    });
    canvas.onwheel = (event) => this.#wheel(event);
    canvas.onkeydown = (event) => this.#key(event);
  }

  redraw() {
    if (this.#queued) return;
    this.#queued = true;
    requestAnimationFrame(() => {
      this.#queued = false;
      const { canvas, programme, playhead } = this;
      new Lanes(canvas, programme, this.from, this.to).paint(playhead, this.selected());
      canvas.ariaValueMax = programme.end;
      canvas.ariaValueNow = playhead;
      canvas.ariaValueText = clock(playhead, 1);
      canvas.dataset.view = `${this.from} ${this.to}`;
      showMoment(programme, playhead);
      this.onPaint();
    });
  }

  show(from, span) {
    const { begin, end } = this.programme;
    this.from = Math.max(Math.min(from, end - span), begin);
    this.to = this.from + span;
    this.redraw();
  }

  fit() {
    this.show(0, Math.max(this.programme.end - this.programme.begin, 1));
  }

  zoom(factor, around = Math.min(Math.max(this.playhead, this.from), this.to)) {
    const span = this.to - this.from;
    const whole = Math.max(this.programme.end - this.programme.begin, span);
    const next = Math.min(Math.max(span / factor, 1), whole);
    this.show(around - ((around - this.from) * next) / span, next);
  }

  // Move the playhead, and the view with it where it would be out of sight.
  reveal(time) {
    this.playhead = time;
    const span = this.to - this.from;
    if (time < this.from || time > this.to) this.show(time - span / 4, span);
    this.redraw();
  }

  seek(time) {
    this.reveal(Math.min(Math.max(time, this.programme.begin), this.programme.end));
    this.onSeek(this.playhead);
  }

  openScene(time) {
    const { scenes } = this.programme;
    this.seek(scenes[Math.max(indexAt(scenes, time), 0)].time);
    this.onScene();
  }

  #share(event) {
    const box = this.canvas.getBoundingClientRect();
    return (event.clientX - box.left - GUTTER) / (box.width - GUTTER);
  }

  #time(event) {
    return this.from + Math.max(this.#share(event), 0) * (this.to - this.from);
  }

  #lane({ offsetY }) {
    return Object.keys(LANES).findLast((name) => offsetY > LANES[name][1] - 4);
  }

  // A finger is too broad to take hold of an edge, and would do so when it means to pan.
  #grabbed(event) {
    const reach = (5 * (this.to - this.from)) / (this.canvas.clientWidth - GUTTER);
    return event.pointerType !== "touch" && this.grab(this.#lane(event), this.#time(event), reach);
  }

  #pan(from) {
    this.show(from, this.to - this.from);
    this.onPan();
  }

  // A click seeks, and a drag pans or moves an edge; on the overview, both move the view.
  #press(down) {
    if (down.button) return;
    const { canvas, from, programme: { begin, end } } = this;
    const [span, lane, drop] = [this.to - from, this.#lane(down), this.#grabbed(down)];
    let dragged = lane === "overview";
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (event) => {
      dragged ||= Math.abs(event.clientX - down.clientX) > 4;
      if (lane === "overview") this.#pan(begin + this.#share(event) * (end - begin) - span / 2);
      else if (dragged && drop) this.seek(Math.min(this.#time(event), this.to));
      else if (dragged) this.#pan(from - (this.#share(event) - this.#share(down)) * span);
    };
    canvas.onpointermove(down);
    canvas.onlostpointercapture = () => (canvas.onpointermove = null);
    canvas.onpointerup = () => {
      if (dragged && drop) drop(this.playhead);
      else if (dragged) return;
      else if (lane === "scenes" && !this.programme.lacks(lane)) this.openScene(this.#time(down));
      else this.seek(this.#time(down));
    };
  }

  // A plain wheel scrolls the page until the timeline has the focus.
  #wheel(event) {
    const span = this.to - this.from;
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.#pan(this.from + ((event.deltaX || event.deltaY) * span) / this.canvas.clientWidth);
    } else if (event.ctrlKey || document.activeElement === this.canvas) {
      this.zoom(Math.exp(-event.deltaY / 300), this.from + this.#share(event) * span);
    } else return;
    event.preventDefault();
  }

  // Back goes to the start of this one first, except in playback, which at once leaves it again.
  #step(list, direction) {
    const index = indexAt(list, this.playhead);
    const within = this.playhead - list[index]?.time > 0.002 && !this.isPlaying();
    this.seek(list[direction < 0 && within ? index : index + direction]?.time ?? direction * Infinity);
  }

  #key(event) {
    const { shots, scenes } = this.programme;
    const across = (direction) =>
      event.shiftKey ? this.seek(this.playhead + direction) : this.#step(shots, direction);
    const action = {
      ArrowLeft: () => across(-1),
      ArrowRight: () => across(1),
      ArrowUp: () => this.#step(scenes, -1),
      ArrowDown: () => this.#step(scenes, 1),
      Home: () => this.seek(0),
      End: () => this.seek(Infinity),
      "+": () => this.zoom(2),
      "=": () => this.zoom(2),
      "-": () => this.zoom(0.5),
      0: () => this.fit(),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}
