// The filters above a page. Each is a part of the address.

const BY_PROJECT = ["plan", "graph", "facts", "report", "history"];

function narrow(name, value) {
  const route = currentRoute();
  go(route.name, { ...route.query, rows: null, around: null, [name]: value });
}

function tools(route, about) {
  const { name, query } = route;
  const select = (key, label, everything, options = []) => ({
    key,
    data: options,
    make: () => {
      const choices = [["", everything], ...options].map(([value, text]) => element("option", { value }, say(text)));
      return element("select", { name: key, ariaLabel: say(label), onchange: (event) => narrow(key, event.target.value) }, choices);
    },
    update: (made) => (made.value = query[key]?.toLowerCase() ?? ""),
  });
  const named = (names = []) => names.map((each) => [each, each]);
  const day = {
    key: "day",
    make: () => element("input", { type: "date", ariaLabel: say(WORDS.day), onchange: (event) => narrow("day", event.target.value) }),
    update: (input) => input === document.activeElement || (input.value = dayOf(route)),
  };
  const onchange = (event) => narrow("rejected", event.target.checked && 1);
  const rejected = {
    key: "rejected",
    make: () => element("label", {}, element("input", { type: "checkbox", onchange }), say(WORDS.rejectedOnly)),
    update: (label) => (label.firstChild.checked = Boolean(query.rejected)),
  };
  const isHistory = name === "history";
  return [
    (isHistory || (name === "report" && !snapshot)) && day,
    BY_PROJECT.includes(name) && about.projects.length && select("project", WORDS.project, WORDS.everyProject, named(about.projects)),
    isHistory && select("seat", WORDS.seat, WORDS.everySeat, named(about.seats)),
    isHistory && select("kind", WORDS.kind, WORDS.everyKind, about.kinds),
    isHistory && rejected,
  ].filter(Boolean);
}
