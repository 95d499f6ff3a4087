// A form opens in a dialog, over a copy of the card that it was drawn with. The page under it goes
// on changing, but what is sent carries the version that the dialog shows.
//
// A draft has what was `typed` in each field and the value that it was typed `over`, the `key` that
// makes a repeat harmless, and what was sent if that is still `unanswered`. It outlasts a reload.

const CONFLICTS = ["stale-version", "stale-cite"];
const RETRY_MILLISECONDS = 1000;

function newKey() {
  return `console-${crypto.getRandomValues(new Uint32Array(3)).join("-")}`;
}

// What was typed over a value that has changed since is dropped.
function draftOf(name, form) {
  const draft = inTab.get(name) ?? { typed: { ...form.typed }, over: {}, key: newKey() };
  for (const field of form.fields ?? []) {
    if (field.name in draft.over && draft.over[field.name] !== (field.value ?? "")) delete draft.typed[field.name];
    draft.over[field.name] = field.value ?? "";
  }
  return draft;
}

function drawField(field, text) {
  const options = (field.options ?? []).map(([value, label]) => element("option", { value }, label));
  const properties = { name: field.name, ariaRequired: String(Boolean(field.required)), autocapitalize: "off", autocomplete: "off" };
  let input = element("input", { ...properties, type: field.style === "date" ? "date" : "text" });
  if (["text", "lines", "json"].includes(field.style)) input = element("textarea", { ...properties, rows: 2 });
  if (field.style === "choice") input = element("select", properties, element("option"), options);
  const list = field.style !== "choice" && field.options && element("datalist", { id: `options-${field.name}` }, options);
  if (list) input.setAttribute("list", list.id);
  input.value = text;
  const hint = !field.required && element("small", {}, ` ${say(WORDS.optional)}`);
  return [element("label", {}, element("span", {}, say(field.label), hint), input), list];
}

const linesOf = (text = "") => text.split("\n").filter((line) => line.trim());

function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

// A date is the end of that day where the reader is. Full-width digits count, outside free text.
function valueOf(field, text) {
  const narrow = text.normalize("NFKC").trim();
  if (field.style === "date") return new Date(`${text}T23:59:59`).toISOString();
  if (field.style === "json") return isJson(text) ? text : narrow;
  if (["name", "seat"].includes(field.style)) return field.options?.some(([value]) => value === text) ? text : narrow;
  return field.style === "lines" ? linesOf(text) : text;
}

// Returns what was `typed`, as arguments, or else the `problem`.
function argumentsOf(form, inputs) {
  const typed = {};
  let hasChanged = false;
  for (const field of form.fields ?? []) {
    const text = inputs[field.name].value;
    if (field.required && !text.trim()) return { problem: say(WORDS.blank, say(field.label)) };
    if (form.edits && text === (field.value ?? "").replace(/\r\n?/g, "\n")) continue;
    if (field.style === "json" && !isJson(valueOf(field, text))) return { problem: WORDS.notJson };
    if (text.trim()) typed[field.name] = valueOf(field, text);
    else if (field.clears) typed.clear = [...(typed.clear ?? []), field.clears];
    hasChanged ||= field.name !== "why";
  }
  return form.edits && !hasChanged ? { problem: WORDS.unchanged } : { typed };
}

function unknownSeat(form, typed) {
  const isKnown = (field) => field.options.some(([value]) => value === typed[field.name].toLowerCase());
  return form.fields?.find((field) => field.style === "seat" && field.options?.length && typed[field.name] && !isKnown(field));
}

// After a conflict: a field that the reader left alone follows, and a list takes both sides' changes.
function merged(field, text, theirs = "") {
  if (text === (field.value ?? "")) return theirs;
  if (field.style !== "lines") return text;
  const [before, mine, now] = [field.value, text, theirs].map(linesOf);
  const kept = mine.filter((line) => now.includes(line) || !before.includes(line));
  return [...new Set([...kept, ...now.filter((line) => !before.includes(line))])].join("\n");
}

function drawCopies(cards, title) {
  const copies = cards.map((card) => drawCard({ ...card, forms: [], lead: [] }));
  return cards.length ? [title && element("h3", {}, say(title)), element("ul", {}, copies)] : [];
}

async function showImpact(place, subject) {
  const { panels } = await load({ name: subject, query: {} });
  const impact = panels.find((panel) => panel.is_impact);
  const more = impact?.left_out && element("p", {}, say(WORDS.leftOut, impact.left_out));
  place.replaceChildren(element("div", {}, impact ? drawCopies(impact.cards, impact.title) : say(WORDS.nothingRests), more || null));
}

function reopenForm() {
  const open = inTab.get("open");
  if (open?.address === shown.address && !byId("dialog").open) openForm(open.form, open.card, open.seq);
}

function openForm(form, card, seq = shown.about.seq) {
  const [dialog, subject] = [byId("dialog"), card?.title.link];
  const name = JSON.stringify([form.label[0], subject, card?.entry?.seq]);
  const draft = draftOf(name, form);
  const [context, impact] = [element("div", {}, card && drawCopies([card])), element("div")];
  const problem = element("div", { className: "problem", role: "alert", tabIndex: -1 });
  const send = element("button", { className: "main", disabled: Boolean(form.shows_impact) }, say(form.label));
  const cancel = element("button", { type: "button", onclick: () => finish(draft.unanswered && draft) }, say(WORDS.cancel));
  const title = element("h2", { id: "dialog-title", tabIndex: -1 }, say(form.label));
  const inputs = (form.fields ?? []).map((field) => drawField(field, draft.typed[field.name] ?? field.value ?? ""));
  const note = form.note && element("p", {}, say(form.note));
  const body = element("form", {}, title, problem, context, note, impact, inputs, element("p", { className: "buttons" }, send, cancel));
  let [label, isSending, doubtedSeat] = [form.label, false, null];

  function save() {
    inTab.set(name, draft);
    if (dialog.open) inTab.set("open", { form, card, seq, address: shown.address });
  }

  function finish(kept) {
    inTab.set(name, kept || null);
    dialog.close();
  }

  function fail(headline, ...more) {
    problem.replaceChildren(element("p", {}, say(headline)), ...more.flat().filter(Boolean));
    problem.focus({ preventScroll: true });
    dialog.scrollTo(0, 0);
  }

  async function loadImpact() {
    try {
      await showImpact(impact, subject);
      send.disabled = false;
    } catch {
      impact.replaceChildren(say(WORDS.offline));
      setTimeout(() => dialog.open && body.isConnected && loadImpact(), RETRY_MILLISECONDS);
    }
  }

  async function showConflict(cause) {
    const { about, panels } = await load({ name: subject, query: {} });
    const now = panels[0].cards[0];
    const changes = panels.flatMap((panel) => panel.cards ?? []).filter((each) => each.entry?.seq > seq && each.entry.accepted);
    const isSame = (each) => each.operation === form.operation && each.label[0] === form.label[0];
    const again = now.forms?.find(isSame);
    context.replaceChildren(element("div", {}, drawCopies(changes, WORDS.meanwhile), drawCopies([now], WORDS.now)));
    send.hidden = !again;
    for (const field of again?.edits ? form.fields : []) {
      const [input, theirs] = [body.elements[field.name], again.fields.find((each) => each.name === field.name)];
      if (!theirs) send.hidden = true;
      input.value = draft.typed[field.name] = merged(field, input.value, theirs?.value);
      draft.over[field.name] = theirs?.value ?? "";
    }
    if (!send.hidden) [form, card, seq] = [again, now, about.seq];
    save();
    if (form.shows_impact) await loadImpact();
    fail(send.hidden ? cause : WORDS.conflict);
  }

  // An edit of what got no answer is sent only if the first did not arrive.
  async function deliver(typed) {
    const edited = Boolean(draft.unanswered) && draft.unanswered !== JSON.stringify(typed);
    draft.unanswered = edited ? "several" : JSON.stringify(typed);
    save();
    const reply = await call(form.operation, { ...form.given, ...typed, key: draft.key }, edited);
    if (reply.answer?.status !== "error") [draft.unanswered, draft.key] = [null, newKey()];
    save();
    return reply;
  }

  async function submit() {
    const { typed, problem: mistake } = argumentsOf(form, body.elements);
    if (mistake) return fail(mistake);
    const seat = unknownSeat(form, typed);
    if (seat && doubtedSeat !== (doubtedSeat = typed[seat.name])) {
      const known = seat.options.map(([value]) => value).join(", ");
      return fail(say(WORDS.noSuchSeat, doubtedSeat), element("p", {}, say(WORDS.seats, known)));
    }
    const { answer, notices, said, earlier } = await deliver(typed);
    label = earlier ? WORDS.asWell : form.label;
    if (earlier) return fail(WORDS.arrived, drawCopies([earlier]));
    if (subject && form.given.expect !== 0 && CONFLICTS.includes(answer.code)) return showConflict(said);
    if (["rejected", "error"].includes(answer.status)) {
      return fail(said ?? WORDS.refused, drawFolded(WORDS.original, element("pre", {}, answer.message), !isChinese && answer.message !== say(said)));
    }
    finish();
    announce([say(WORDS[answer.status] ?? WORDS.ok, answer.seq), ...notices.map((each) => say(each))].join("\n"));
    refresh();
  }

  body.oninput = ({ target }) => {
    draft.typed[target.name] = target.value;
    save();
  };
  body.onsubmit = async (event) => {
    event.preventDefault();
    if (isSending || send.hidden || send.disabled) return;
    [isSending, send.textContent] = [true, say(WORDS.sending)];
    await submit().catch((error) => fail(error.signedOut ? WORDS.signedOut : WORDS.unanswered));
    [isSending, send.textContent] = [false, say(label)];
  };
  dialog.onclose = () => dialog.open || inTab.set("open", null);
  dialog.replaceChildren(body);
  dialog.showModal();
  save();
  title.focus(); // Not a field, whose keyboard would cover what is to be read first.
  if (form.shows_impact) loadImpact();
}
