// The live page: the timeline, events and health of the chosen channel, under the wall of all.

const POLL_MS = 500;
const PATIENCE_MS = 3000; // A monitor that takes longer to answer has hung.
const LOG_ROWS = 200;
const FIRST_SPAN = 120; // Seconds in view.

const follow = byId("follow");
const following = () => follow.ariaPressed === "true";
let chosen, cursor; // The cursor says how far the server has told us of the chosen channel.
let channels = [];
let log = []; // The chosen channel's events in time order, each with its row once it has been shown.
let heard = Date.now();

function choose(name) {
  location.hash = new URLSearchParams({ source: name });
}

function forgetChannel() {
  [timeline.programme, log] = [new Programme(), []];
}

function readAddress() {
  [chosen, cursor] = [new URLSearchParams(location.hash.slice(1)).get("source") ?? "", ""];
  forgetChannel();
  follow.ariaPressed = "true";
  timeline.playhead = 0;
  timeline.show(0, FIRST_SPAN);
  showAll();
}

function showHealth(channel) {
  const rows = channel && {
    "State now": stateOf(channel),
    Delay: channel.on ? `${channel.delay.toFixed(2)} s` : "–",
    "Dropped, damaged": `${channel.dropped}, ${channel.damaged}`,
    Reconnections: channel.reconnections,
  };
  byId("health").replaceChildren(
    ...Object.entries(rows ?? {}).flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]),
  );
}

// The picture is of the time on the clock, or its caption says that it is not.
function showScreen(channel) {
  const { playhead } = timeline;
  byId("screen").classList.toggle("stale", following() && !channel?.on);
  if (following() || !channel) {
    showPicture(byId("still"), channel && latestPicture(channel));
    return say("caption", !channel ? "" : channel.on ? faultsOf(channel) : `Not live: ${faultsOf(channel) || "ended"}`);
  }
  showPicture(byId("still"), { source: chosen, at: playhead }, (found) => {
    say("caption", found ? `Key frame from before ${clock(playhead)}` : `No picture is kept of ${clock(playhead)}`);
  });
}

// The newest events, or those around the playhead.
function showLog() {
  const list = byId("events");
  const at = following() ? log.length : indexAt(log, timeline.playhead);
  const end = Math.min(Math.max(at + LOG_ROWS / 2, LOG_ROWS), log.length);
  const events = log.slice(Math.max(end - LOG_ROWS, 0), end).reverse();
  arrange(list, events.map((event) => (event.row ??= eventRow(event))));
  if (!list.contains(document.activeElement)) roam(list);
  pointAt(log[at]?.row);
}

function showAll() {
  const channel = channels.find(({ name }) => name === chosen);
  const troubled = channels.filter(isTroubled);
  const worst = troubled.length === 1 ? `${troubled[0].name}: ${faultsOf(troubled[0])}` : `${troubled.length} in trouble`;
  document.title = `${troubled.length ? `⚠ ${worst}` : chosen || "Monitor"} · streamsal`;
  say("name", chosen || "Monitor");
  showWall(channels);
  showHealth(channel);
  showSummary(timeline.programme);
  timeline.redraw();
}

function takeEvents(channel, news) {
  if (news.fresh) forgetChannel();
  const { programme } = timeline;
  for (const event of news.events) {
    programme.add(event);
    if (!UNLISTED.includes(event.type)) insert(log, event);
  }
  Object.assign(programme, { end: channel.now, lasting: channel.signals, away: channel.away });
  programme.forget(news.begin);
  log.splice(0, indexAt(log, news.begin - FIRST_SPAN) + 1);
  if (timeline.playhead < programme.begin || timeline.playhead > programme.end + 1) follow.ariaPressed = "true";
  if (following()) {
    timeline.playhead = programme.end;
    timeline.show(Infinity, timeline.to - timeline.from);
  }
}

function takeNews(news) {
  [channels, chosen, heard] = [news.channels, news.source, Date.now()];
  const channel = channels.find(({ name }) => name === chosen);
  const absence = !channel && chosen ? `There is no channel named “${chosen}” yet.` : "";
  warn([news.notice, absence].filter(Boolean).join(" "));
  cursor = news.cursor;
  if (channel) takeEvents(channel, news);
  else forgetChannel();
  showAll();
}

function loseMonitor() {
  const faults = { unknown: (Date.now() - heard) / 1000 };
  channels = channels.map((channel) => ({ ...channel, on: false, faults }));
  warn(`The monitor does not answer. Nothing is known since ${clock(heard / 1000)}.`);
  showAll();
  document.title = "⚠ No monitor · streamsal";
}

async function poll() {
  const asked = `${new URLSearchParams({ source: chosen, cursor })}`;
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), PATIENCE_MS);
  const news = await fetch(`news?${asked}`, patience).then((reply) => reply.json()).catch(() => null);
  clearTimeout(timer);
  setTimeout(poll, POLL_MS);
  if (!news) loseMonitor();
  else if (asked === `${new URLSearchParams({ source: chosen, cursor })}`) takeNews(news);
}

byId("still").src = BLANK;
follow.hidden = byId("still").hidden = false;
follow.onclick = () => {
  follow.ariaPressed = !following();
  if (following()) timeline.reveal(timeline.programme.end);
  if (following()) byId("events").scrollTop = 0;
};
byId("find").oninput = () => showWall(channels);
timeline.onSeek = timeline.onPan = () => (follow.ariaPressed = "false");
timeline.onPaint = () => {
  showScreen(channels.find(({ name }) => name === chosen));
  showLog();
};
onhashchange = readAddress;
readAddress();
poll();
