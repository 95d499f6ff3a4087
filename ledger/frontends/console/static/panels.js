// Drawing what the server sends: cells, cards, and graphs.

const SHOWN_CHARACTERS = 300;
const SVG = "http://www.w3.org/2000/svg";

function hashOf(target) {
  const [name, query] = target.split(/\?(.*)/s);
  return `#${encodeURIComponent(name).replaceAll("%2F", "/")}${query ? `?${query}` : ""}`;
}

function excerpt(text, around) {
  const start = text.length > SHOWN_CHARACTERS && around > 120 ? around - 60 : 0;
  const end = start + SHOWN_CHARACTERS;
  return `${start ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
}

// A long text is cut round the first word that was searched for, or else round where it changed.
function drawText(cell, words) {
  const [text, was] = [say(cell.text), say(cell.was)];
  let around = words.map((word) => text.toLowerCase().indexOf(word)).find((at) => at >= 0) ?? 0;
  if (was !== undefined && !around) while (around < was.length && was[around] === text[around]) around++;
  const show = (cut) => [
    was !== undefined && [element("del", {}, highlighted(cut(was), words)), " → "],
    highlighted(cut(text) || (was === undefined ? "" : say(WORDS.removed)), words),
  ];
  const isLong = Math.max(text.length, was?.length ?? 0) > SHOWN_CHARACTERS;
  return isLong ? { short: show((all) => excerpt(all, around)), whole: show(String) } : { short: show(String) };
}

const INVISIBLE = /((?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

function drawInvisible(character) {
  const code = character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
  const mark = element("b", { className: "invisible" }, { "\n": "↵", "\t": "⇥" }[character] ?? `U+${code}`);
  return character === "\n" ? [mark, element("br")] : mark;
}

// It is never cut, and a line breaks between its words: a break after `--` would read as two.
function drawCommand(text, words) {
  const visible = (run) => run.split(/( +)/).map((part, n) => (n % 2 ? part : element("span", {}, highlighted(part, words))));
  const parts = text.split(INVISIBLE).map((part, n) => (n % 2 ? drawInvisible(part) : visible(part)));
  const warning = parts.length > 1 && element("span", { className: "badge bad" }, say(WORDS.invisible));
  return [element("code", {}, parts), warning];
}

function drawCell(cell, words = []) {
  if (cell.style === "time") return element("time", { dateTime: cell.text }, inReadersZone(cell.text));
  if (cell.style === "code") return drawCommand(cell.text, words);
  const { short, whole } = drawText(cell, words);
  const className = cell.tone ? `badge ${cell.tone}` : "";
  const isFile = !snapshot && cell.link?.startsWith("record/");
  const href = isFile ? `/${cell.link}` : cell.link && hashOf(cell.link);
  const made = href
    ? element("a", { className, href, ...(isFile && { target: "_blank", title: say(WORDS.open) }) }, short)
    : element("span", { className }, short);
  if (!whole) return made;
  const unfold = element("button", { type: "button", className: "link" }, say(WORDS.whole));
  unfold.onclick = () => {
    made.replaceChildren(element("span", {}, whole));
    unfold.remove();
  };
  return element("span", {}, made, " ", unfold);
}

// Rows keep their order. One without a label takes the whole width.
function drawDetails(details = [], words = []) {
  const row = ([label, values]) => {
    const cells = values.map((cell) => drawCell(cell, words));
    return element("div", { className: "row" }, label && element("span", { className: "label" }, say(label)), element("p", {}, cells));
  };
  return details.filter(([, values]) => values.length).map(row);
}

function drawFolded(label, contents, open = false) {
  return element("details", { open }, element("summary", {}, say(label)), contents);
}

function drawCard(card, words = []) {
  const task = words.length && !card.entry && card.title.link?.startsWith("task/") && card.title.link;
  const folded = drawDetails(card.folded, words);
  return element(
    "li",
    { className: "card" },
    (card.lead ?? []).map((line) => element("p", { className: "lead" }, say(line))),
    element("p", { className: "title" }, drawCell(card.title, words)),
    card.marks?.length ? element("p", { className: "marks" }, card.marks.map((cell) => drawCell(cell, words))) : null,
    drawDetails(card.details, words),
    task ? element("p", {}, drawCell({ text: WORDS.inGraph, link: `graph?around=${task}` })) : null,
    element("div", { className: "foot" }, folded.length ? drawFolded(WORDS.folded, folded) : null, drawButtons(card.forms, card)),
  );
}

function drawButtons(forms, card) {
  const button = (form) => {
    const className = form.is_main ? "main" : form.is_minor ? "link" : "";
    return element("button", { type: "button", className, onclick: () => openForm(form, card) }, say(form.label));
  };
  return forms?.length ? element("p", { className: "buttons" }, forms.map(button)) : null;
}

function drawLeftOut(panel, route) {
  if (!panel.left_out) return null;
  const rows = Math.max(panel.cards?.length ?? 0, 50) * 4;
  const onclick = (event) => showMore(event.target.closest("section"), { ...route.query, rows });
  const canGrow = !snapshot && panel.cards && panel.cards.length < 5000;
  const count = route.name === "search" ? say(WORDS.moreFound) : say(WORDS.leftOut, panel.left_out.toLocaleString());
  return element("p", { className: "quiet" }, count, " ", canGrow && element("button", { type: "button", onclick }, say(WORDS.more)));
}

function cardsItem(panel, route) {
  const { cards, ...frame } = panel;
  const words = route.name === "search" ? wordsOf(route.query.q) : [];
  const isTitled = panel.title && panel.title !== route.name && say(panel.title) !== byId("title").textContent;
  const make = (before) =>
    element(
      "section",
      {},
      element("div", { className: "heading" }, isTitled && element("h2", {}, say(panel.title)), drawButtons(panel.forms)),
      before?.querySelector("ul") ?? element("ul", { className: panel.layout ?? "list" }),
      !cards.length && panel.empty && element("p", { className: "empty" }, say(panel.empty)),
      drawLeftOut(panel, route),
    );
  const items = cards.map((card) => ({
    key: JSON.stringify([card.title, card.entry?.seq]),
    data: [card, words],
    make: () => drawCard(card, words),
  }));
  const update = (section) => reconcile(section.querySelector("ul"), items);
  return { key: `${route.name} ${panel.title}`, data: [frame, cards.length, route], make, update };
}

function drawNode({ node, cut }, around) {
  const marks = [...(node.marks ?? []).map((mark) => say(mark)), cut && say(WORDS.notDrawn, cut)];
  return element(
    "a",
    { className: `node ${node.tone ?? "plain"}`, href: hashOf(node.subject), title: node.label, ariaCurrent: node.subject === around ? "true" : null },
    element("b", {}, node.label),
    element("span", {}, marks.filter(Boolean).join(" · ")),
  );
}

// Titles are never cut, so each node is as high as the browser makes it.
function measure(places) {
  const drawn = places.map((place) => drawNode(place));
  const ruler = document.body.appendChild(element("div", { className: "ruler" }, drawn));
  ruler.style.width = `${NODE.width}px`;
  places.forEach((place, n) => (place.height = Math.max(drawn[n].offsetHeight + 1, NODE.height)));
  ruler.remove();
}

function drawGraph(whole, route) {
  const around = route.query.around?.toLowerCase();
  const panel = around ? chainOf(whole, around) : whole;
  const drawing = layOut(panel.nodes, panel.edges, measure);
  const lines = document.createElementNS(SVG, "svg");
  const canvas = element("div", { className: "canvas" }, lines);
  lines.setAttribute("aria-hidden", "true");
  for (const each of [canvas, lines]) Object.assign(each.style, { width: `${drawing.width}px`, height: `${drawing.height}px` });
  for (const place of drawing.places) {
    for (const next of place.after) lines.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", edgePath(place, next));
    if (!place.node) continue;
    const box = { left: `${place.x}px`, top: `${place.y - place.height / 2}px`, width: `${NODE.width}px`, height: `${place.height}px` };
    Object.assign(canvas.appendChild(drawNode(place, around)).style, box);
  }
  const loose = drawing.loose.map((place) => drawNode(place, around));
  return element(
    "section",
    {},
    element("div", { className: "heading" }, element("h2", {}, say(panel.title)), around && drawCell({ text: WORDS.wholeGraph, link: "graph" })),
    drawing.places.length ? element("div", { className: "graph" }, canvas) : null,
    loose.length && drawing.places.length ? element("h3", {}, say(WORDS.unlinked)) : null,
    element("div", { className: "grid" }, loose),
    drawLeftOut(panel, route),
  );
}

function graphItem(panel, route) {
  let scrolled = null;
  const make = (before) => {
    const old = before?.querySelector(".graph");
    scrolled = old && { left: old.scrollLeft, top: old.scrollTop };
    return drawGraph(panel, route);
  };
  const update = (section) => queueMicrotask(() => scrolled && section.querySelector(".graph")?.scrollTo(scrolled));
  return { key: `${route.name} ${panel.title}`, data: [panel, route], make, update };
}

function drawPanels(panels, route) {
  reconcile(byId("panels"), panels.map((panel) => (panel.nodes ? graphItem : cardsItem)(panel, route)));
}
