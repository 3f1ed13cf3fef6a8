// When each frame is shown. Sound alone is divided as if it had 25 a second.

class Frames {
  // `times` is empty where they follow from the rate.
  constructor({ begin, end, frameRate }, times) {
    Object.assign(this, { begin, end, rate: frameRate || 25, list: times.map((time) => ({ time })) });
    this.count = times.length || Math.ceil((end - begin) * this.rate - 0.1);
  }

  // The frame on display at `time`.
  number(time) {
    const even = Math.floor((time - this.begin) * this.rate + 0.1);
    return Math.max(Math.min(this.list.length ? indexAt(this.list, time) : even, this.count - 1), 0);
  }

  // When that frame, or one so many later, begins. After the last comes the end.
  start(time, later = 0) {
    const number = Math.max(this.number(time) + later, 0);
    if (number >= this.count) return this.end;
    return this.list[number]?.time ?? +(this.begin + number / this.rate).toFixed(6);
  }

  // A frame's own time for one that was rounded from it. Any other stays as it is.
  exact(time) {
    return this.#isStart(time) ? this.start(time) : time;
  }

  // The first edge between frames that is not before `time`.
  edge(time) {
    return this.start(time, this.#isStart(time) ? 0 : 1);
  }

  #isStart(time) {
    return time - this.start(time) <= 0.1 / this.rate;
  }

  // Well inside the frame, so that no rounding in a copy or a browser shows its neighbour.
  inside(time) {
    const start = this.start(time);
    return start + Math.min(this.start(time, 1) - start, 1 / this.rate) / 2;
  }
}
