// Where pages come from: the server, or the snapshot that a board carries.

const snapshot = JSON.parse(byId("snapshot").textContent);
const FOUND = 100;

function wordsOf(query = "") {
  return query.normalize("NFKC").toLowerCase().split(/\s+/).filter(Boolean);
}

async function ask(path, seconds, options) {
  const response = await fetch(path, { signal: AbortSignal.timeout(seconds * 1000), ...options });
  if (response.status === 401) throw Object.assign(new Error("signed out"), { signedOut: true });
  return response.json();
}

// A day is the reader's, which the server cannot know.
function boundsOf(day) {
  const [since, until] = ["00:00:00.000", "23:59:59.999"].map((time) => new Date(`${day}T${time}`));
  return isNaN(since) ? {} : { since: since.toISOString(), until: until.toISOString() };
}

function dayOf({ name, query }) {
  const moment = new Date();
  moment.setDate(moment.getDate() - 1);
  return query.day ?? (name === "report" ? moment.toLocaleDateString("sv") : "");
}

async function load(route) {
  const query = { ...route.query, ...boundsOf(dayOf(route)) };
  if (!snapshot) return ask(`/api/page?${new URLSearchParams({ ...query, name: route.name })}`, 30);
  const panels = fromSnapshot(route.name.normalize("NFKC").toLowerCase(), query);
  return Array.isArray(panels) ? { about: snapshot.about, panels } : { about: snapshot.about, said: say(WORDS.notKept, route.name) };
}

function fromSnapshot(name, query) {
  if (name === "search") return searchSnapshot(wordsOf(query.q));
  if (name === "history") return narrowed(snapshot.pages[query.rejected ? "history?rejected=1" : name][0], query);
  return snapshot.pages[name + (query.around ? "?around=*" : query.project ? `?project=${query.project.toLowerCase()}` : "")];
}

function narrowed(panel, { since, until, seat, kind, project }) {
  const fits = ({ entry }) =>
    !(entry.at < since || entry.at > until) &&
    [[seat, entry.seat], [kind, entry.kind.split(".")[0]], [project, entry.project]].every(([wanted, has]) => !wanted || wanted === has);
  return [{ ...panel, cards: panel.cards.filter(fits) }];
}

async function call(operation, given, edited) {
  const body = JSON.stringify({ operation, arguments: given, edited });
  const reply = await ask("/api/call", 90, { method: "POST", headers: { "Content-Type": "application/json" }, body });
  return reply.status === "error" ? { answer: reply, said: reply.said } : reply;
}

function searchSnapshot(words) {
  const holdsAll = (card) => {
    const cells = [card.title, ...(card.marks ?? []), ...[...(card.details ?? []), ...(card.folded ?? [])].flatMap(([, values]) => values)];
    const texts = cells.filter((cell) => cell.style !== "time").flatMap((cell) => [cell.text, cell.was]);
    const text = [card.title.link, card.entry && `#${card.entry.seq}`, ...texts].join("\n").normalize("NFKC").toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const subjects = Object.entries(snapshot.pages).flatMap(([name, [first]]) => (first?.title === name ? first.cards : []));
  const isNamed = ({ title }) => [title.link, title.link.split("/")[1]].includes(words.join(" "));
  const rank = (card) => 2 * isNamed(card) + holdsAll({ title: card.title });
  subjects.sort((one, other) => rank(other) - rank(one));
  const panel = (title, cards) => {
    const found = cards.filter(holdsAll);
    const left = found.length > FOUND ? found.length - FOUND : undefined;
    return { title, cards: found.slice(0, FOUND), left_out: left, empty: WORDS.nothingFound };
  };
  return words.length ? [panel(WORDS.asItIsNow, subjects), panel(PAGES.history, snapshot.pages.history[0].cards)] : [];
}
