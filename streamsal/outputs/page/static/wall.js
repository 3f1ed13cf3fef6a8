// A card for every channel, those in trouble first.

const BLANK = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>";
const CROWD = 24; // More channels than this get smaller cards.

const cards = new Map();
const inSight = new Set(); // Only these cards fetch pictures.
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) inSight[isIntersecting ? "add" : "delete"](target);
});

const isTroubled = (channel) => Object.keys(channel.faults).length > 0;

function faultsOf({ faults }) {
  return Object.entries(faults).map(([name, length]) => (length ? `${name} ${clock(length)}` : name)).join(", ");
}

// Green is for a channel whose picture and sound are known to be there.
function stateOf(channel) {
  const isChecked = Object.keys(channel.signals).length > 0;
  const caveat = channel.on && (channel.mute ? "no sound track" : !isChecked && "unchecked");
  const colour = isTroubled(channel) ? "alarm" : channel.on && !caveat ? "skim" : "quiet";
  const text = faultsOf(channel) || [channel.state, caveat].filter(Boolean).join(", ");
  return tinted(colour, make("span", { className: "state" }, text));
}

// Swap pictures only once the new one has loaded, so that nothing flickers.
function showPicture(image, query, onShown = () => {}) {
  const src = query ? `preview?${new URLSearchParams(query)}` : BLANK;
  if (image.dataset.src === src) return;
  image.dataset.src = src;
  const settle = (shown) => () => {
    if (image.dataset.src !== src) return;
    image.src = shown;
    onShown(shown !== BLANK);
  };
  make("img", { src, onload: settle(src), onerror: settle(BLANK) });
}

const latestPicture = ({ name, preview }) => preview && { source: name, preview };

function showCard(channel) {
  const { name } = channel;
  if (!cards.has(name)) {
    const parts = [make("img", { alt: "", src: BLANK }), make("span", {}, make("b", {}, name)), make("span")];
    cards.set(name, make("button", { className: "card", title: name, onclick: () => choose(name) }, ...parts));
    watcher.observe(cards.get(name));
  }
  const card = cards.get(name);
  const isWell = channel.on && !isTroubled(channel);
  const state = [stateOf(channel), quiet(isWell ? ` · ${channel.delay.toFixed(2)} s` : "")];
  if (card.lastChild.textContent !== state.map((part) => part.textContent).join("")) {
    card.lastChild.replaceChildren(...state);
  }
  card.ariaPressed = name === chosen;
  card.hidden = !name.toLowerCase().includes(byId("find").value.trim().toLowerCase());
  card.classList.toggle("troubled", isTroubled(channel));
  card.classList.toggle("stale", !channel.on);
  if (inSight.has(card)) showPicture(card.firstChild, latestPicture(channel));
  return card;
}

function showWall(channels) {
  const wall = byId("channels");
  const focused = wall.querySelector(":focus");
  const troubled = channels.filter(isTroubled);
  const wanted = new Set([...troubled, ...channels.filter((channel) => !isTroubled(channel))].map(showCard));
  for (const [name, card] of cards) {
    if (wanted.has(card)) continue;
    watcher.unobserve(card);
    inSight.delete(card);
    cards.delete(name);
  }
  arrange(wall, [...wanted]);
  if (focused) focused.focus({ preventScroll: true });
  else roam(wall);
  wall.classList.toggle("crowded", channels.length > CROWD);
  byId("wall").hidden = channels.every(({ name }) => name === chosen);
  byId("find").hidden = channels.length <= CROWD && !byId("find").value;
  say("tally", `${troubled.length || "None"} of ${channels.length} in trouble`);
}

// Give `parent` these children, moving as few as is simple.
function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}
