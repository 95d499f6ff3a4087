// The reader's place: the scroll and the focus, through a change of the page, Back and a reload.

const CONTROLS = "a, button, summary";
const MOST_PLACES = 100;
const shownCards = () => [...byId("panels").querySelectorAll(".card")];
const nameOfCard = (card) => `${card.closest("section").key} ${card.key}`;
const topOf = (card) => card.getBoundingClientRect().top;

// Each step in the browser's history has a place of its own, so a link always opens at the top.
function visitId() {
  if (!history.state) history.replaceState(newKey(), "");
  return history.state;
}

// It goes by the cards in view, and not by pixels, since what lies above them may have changed.
function currentPlace() {
  const inView = scrollY ? shownCards().filter((card) => card.getBoundingClientRect().bottom > 0) : [];
  const focused = byId("panels").contains(document.activeElement) && document.activeElement;
  const holder = focused && focused.closest(".card");
  const graph = byId("panels").querySelector(".graph");
  return {
    y: scrollY,
    anchors: inView.slice(0, 5).map((card) => [nameOfCard(card), topOf(card)]),
    graph: graph && { left: graph.scrollLeft, top: graph.scrollTop },
    focus: focused && { card: holder && nameOfCard(holder), mark: focused.hash || focused.textContent },
  };
}

function returnTo({ y, anchors, focus }) {
  const cards = new Map(shownCards().map((card) => [nameOfCard(card), card]));
  const [anchor, top] = anchors.find(([name]) => cards.has(name)) ?? [];
  const shift = anchor ? topOf(cards.get(anchor)) - top : y - scrollY;
  if (Math.abs(shift) >= 1) scrollBy(0, shift); // Any scrolling would end a swipe that is under way.
  const holder = focus && (focus.card ? cards.get(focus.card) : byId("panels"));
  const control = holder && [...holder.querySelectorAll(CONTROLS)].find((each) => (each.hash || each.textContent) === focus.mark);
  if (control && !holder.contains(document.activeElement)) control.focus({ preventScroll: true });
  return control;
}

// Safari has no scroll anchoring, so the card that is being read is held still here.
function keepingPlace(change) {
  const place = currentPlace();
  change();
  returnTo(place);
}

function rememberPlace() {
  if (shown.address === null) return;
  const others = (inTab.get("places") ?? []).filter(([id]) => id !== shown.address);
  inTab.set("places", [...others.slice(-MOST_PLACES), [shown.address, currentPlace()]]);
}

function takePlace(staysFocused) {
  const place = new Map(inTab.get("places")).get(shown.address);
  const target = byId("panels").querySelector(".node[aria-current]");
  if (target || !staysFocused) byId("title").focus({ preventScroll: true });
  if (place) {
    returnTo(place);
    if (place.graph) byId("panels").querySelector(".graph")?.scrollTo(place.graph);
  } else if (target) {
    target.focus({ preventScroll: true });
    target.scrollIntoView({ block: "center", inline: innerWidth < 560 ? "end" : "center" });
  } else scrollTo(0, 0);
}

// Every list of the page grows, so it is the last card of this one that is held still.
async function showMore(section, query) {
  const last = section.querySelector(".card:last-child");
  const [name, top] = [nameOfCard(last), topOf(last)];
  history.replaceState(history.state, "", addressOf(currentRoute().name, query));
  await refresh();
  returnTo({ y: scrollY, anchors: [[name, top]] });
  const next = shownCards().find((card) => nameOfCard(card) === name)?.nextElementSibling;
  next?.querySelector(CONTROLS)?.focus({ preventScroll: true });
}
