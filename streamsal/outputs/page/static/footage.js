// Whether a video is the analysed programme, and where that lies on the video's own clock.

const LENGTH_SLACK = 0.5; // Seconds. Copies are padded and cut a little differently.
const FRAME_PATIENCE_MS = 10000;
const UNLIKE = 24; // The mean difference, out of 255, past which two pictures are not the same.

const once = (target, type) => new Promise((done) => target.addEventListener(type, done, { once: true }));

// The video's time for the source's zero, and whether its length fits. `first` is its first frame's.
function align({ duration }, first, { begin, end, format }, lead) {
  const readings = [
    [first, first + end], // The source or a copy of it.
    [first - begin, first + end - begin], // A copy of the part that was analysed.
    [lead, lead + end], // A copy that holds the first picture until the sound has caught up.
  ].slice(0, first < lead / 2 ? 3 : 2);
  const miss = ([, length]) => Math.abs(length - duration);
  const [best] = readings.toSorted((a, b) => miss(a) - miss(b));
  if (miss(best) < LENGTH_SLACK) return { origin: best[0], fits: true };
  // A part lies within a longer source, and a track that was not analysed may run on. Of an MP4
  // that starts late, a browser knows only that it is at least as long as the programme.
  const longest = data.isPart ? Infinity : first + Math.max(end, format.duration ?? 0);
  const slack = LENGTH_SLACK + end / 100; // Some containers only estimate theirs.
  return { origin: first, fits: duration > end - slack && duration < longest + slack };
}

function sketch(picture) {
  const pen = new OffscreenCanvas(16, 9).getContext("2d");
  pen.imageSmoothingQuality = "high";
  pen.drawImage(picture, 0, 0, 16, 9);
  return pen.getImageData(0, 0, 16, 9).data.filter((_, index) => index % 4 < 3);
}

// Whether most of a few thumbnails are unlike the video at their times.
async function looksDifferent(video, origin, thumbnails) {
  sketch(video); // Fails at once where it may not be read.
  const reachable = thumbnails.filter(({ time }) => origin + time < video.duration);
  const samples = new Set([0.2, 0.5, 0.8].map((share) => reachable[Math.floor(share * reachable.length)]));
  let unlike = 0;
  for (const { time, image } of reachable.length ? samples : []) {
    video.currentTime = origin + time;
    await Promise.all([once(video, "seeked"), image.decode()]);
    const [ours, theirs] = [sketch(image), sketch(video)];
    unlike += ours.reduce((sum, value, i) => sum + Math.abs(value - theirs[i]), 0) > UNLIKE * ours.length;
  }
  return unlike > samples.size / 2;
}

// Loads `src`. Gives its `origin` if the browser can play it, and a `doubt` if it is not the programme.
async function examine(video, src, programme, thumbnails) {
  video.src = src;
  const frame = new Promise((done) => video.requestVideoFrameCallback?.((_, shown) => done(shown.mediaTime)));
  await Promise.race([once(video, "loadedmetadata"), once(video, "error")]);
  // A browser that knows only the sound's codec would play it over an empty picture.
  if (video.error || (!video.videoWidth && !programme.isSoundAlone)) return {};
  // Some browsers show no frame until the video is played.
  const waited = new Promise((done) => requestAnimationFrame(() => setTimeout(done, FRAME_PATIENCE_MS)));
  const shown = programme.isSoundAlone ? undefined : await Promise.race([frame, waited]);
  const first = shown ?? video.currentTime + data.lead;
  const { origin, fits } = align(video, first, programme, data.lead);
  if (!fits) {
    return { origin, doubt: `it lasts ${clock(video.duration, 1)}, not ${clock(programme.end, 1)}` };
  }
  // A page on disk may not read the pictures of a file that it links to.
  const differs = await looksDifferent(video, origin, thumbnails).catch(() => false);
  return { origin, doubt: differs && "its pictures are not those of the shots" };
}
