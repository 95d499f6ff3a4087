// The frame: the address after # says which page is shown, and a pulse says when to load it again.

const PULSE_MILLISECONDS = 1000;
let shown = { address: null, about: null };
let [loads, pulse, doneTimer] = [0, null, null];

function currentRoute() {
  const [name, query] = location.hash.slice(1).split(/\?(.*)/s);
  let decoded = name;
  try {
    decoded = decodeURIComponent(name);
  } catch {}
  return { name: decoded.toLowerCase() || "needs", query: Object.fromEntries(new URLSearchParams(query)) };
}

function go(name, query, { replace = false } = {}) {
  if (replace) location.replace(addressOf(name, query));
  else location.hash = addressOf(name, query);
}

function addressOf(name, query) {
  return hashOf(`${name}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`);
}

function announce(text) {
  byId("done").textContent = text;
  clearTimeout(doneTimer);
  doneTimer = setTimeout(() => (byId("done").textContent = ""), 4000 + 60 * text.length);
}

function showTrouble(words) {
  const text = words ? say(words, shown.about?.pending) : "";
  if (byId("trouble").textContent !== text) byId("trouble").textContent = text;
}

function toTopIfCurrent({ currentTarget }) {
  if (currentTarget.hash === location.hash) scrollTo(0, 0);
}

function drawFrame(route, about) {
  const title = say(PAGES[route.name] ?? (route.name === "search" ? WORDS.search : route.name));
  document.documentElement.lang = locale();
  document.title = `${about.needs ? `(${about.needs}) ` : ""}${title} · ${about.ledger}`;
  byId("title").textContent = title;
  const who = about.built ? [say(WORDS.snapshot), " ", drawCell({ text: about.built, style: "time" })] : about.actor;
  byId("about").replaceChildren(element("b", {}, about.ledger), " ", element("span", { className: "quiet" }, who));
  Object.assign(byId("query"), { placeholder: say(WORDS.search), ariaLabel: say(WORDS.search) });
  Object.assign(byId("language"), { textContent: say(WORDS.otherLanguage), lang: isChinese ? "en" : "zh-CN" });
  byId("theme").ariaLabel = say(WORDS.theme);
  byId("pages").ariaLabel = say(WORDS.pages);
  const links = Object.entries(PAGES).map(([name, label]) => ({
    key: name,
    make: () => element("a", { onclick: toTopIfCurrent }, say(label), element("b")),
    update: (link) => {
      const project = BY_PROJECT.includes(name) && route.query.project;
      link.href = hashOf(project ? `${name}?${new URLSearchParams({ project })}` : name);
      link.ariaCurrent = name === route.name ? "page" : null;
      link.lastChild.textContent = (name === "needs" && about.needs) || "";
    },
  }));
  reconcile(byId("pages"), links);
  reconcile(byId("tools"), tools(route, about));
  const unconfirmed = about.unconfirmed && say(WORDS.unconfirmed, inReadersZone(about.unconfirmed));
  const warning = (className) => (text) => ({ key: text, make: () => element("li", { className }, text) });
  const warnings = (about.warnings ?? []).map((each) => say(each)).map(warning("warning"));
  reconcile(byId("warnings"), [...[unconfirmed].filter(Boolean).map(warning("bad")), ...warnings]);
}

// Before any page was shown, it says how to sign in, and keeps the address for afterwards.
function showFailure(error) {
  pulse = null;
  if (!error.signedOut) return showTrouble(WORDS.offline);
  if (location.hash) stored.set("wanted", location.hash);
  const command = [{ text: "ledger serve --link", style: "code" }];
  const cards = [{ title: { text: WORDS.signedOut }, details: [["", [{ text: WORDS.signIn }]], ["", command]] }];
  shown = { address: null, about: null };
  showTrouble(null);
  drawFrame(currentRoute(), { ledger: "git-ledger", projects: [] });
  drawPanels([{ title: "", cards }], { name: "", query: {} });
}

function returnToWanted() {
  const wanted = stored.get("wanted");
  if (location.pathname !== "/" || (wanted && !location.hash)) history.replaceState(null, "", `/${location.hash || wanted || ""}`);
  stored.set("wanted", "");
}

async function refresh() {
  const [route, mine] = [currentRoute(), ++loads];
  let page;
  try {
    page = await load(route);
  } catch (error) {
    return showFailure(error);
  }
  if (mine !== loads) return;
  const address = visitId();
  const [isFirst, isNew] = [shown.address === null, address !== shown.address];
  const draw = () => {
    drawFrame(route, shown.about);
    drawPanels(page.panels ?? [{ title: "", cards: [], empty: page.said }], route);
    for (const time of document.querySelectorAll("time")) time.textContent = inReadersZone(time.dateTime);
  };
  if (isNew) rememberPlace();
  shown = { address, about: page.about ?? shown.about ?? { ledger: "git-ledger", projects: [] } };
  showTrouble(shown.about.pending ? WORDS.pending : null);
  if (!isNew) return keepingPlace(draw);
  draw();
  const isTyping = document.activeElement === byId("query") && route.name === "search";
  if (!isTyping) byId("query").value = route.query.q ?? "";
  const staysFocused = isFirst || isTyping || byId("tools").contains(document.activeElement);
  queueMicrotask(() => {
    takePlace(staysFocused);
    if (isFirst) reopenForm();
  });
}

async function watch() {
  if (!document.hidden || pulse === null) {
    try {
      const now = (await ask("/api/pulse", 5)).pulse;
      if (now !== pulse) {
        if (shown.address === null) returnToWanted();
        pulse = now;
        await refresh();
      }
    } catch (error) {
      showFailure(error);
    }
  }
  setTimeout(watch, PULSE_MILLISECONDS);
}

function search() {
  const isThere = currentRoute().name === "search";
  go("search", { q: byId("query").value }, { replace: isThere });
}

function setTheme() {
  const isDark = matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.dataset.theme = stored.get("theme") ?? (isDark ? "dark" : "light");
}

byId("search").onsubmit = (event) => {
  event.preventDefault();
  search();
};
byId("language").onclick = () => {
  isChinese = !isChinese;
  stored.set("language", locale());
  refresh();
};
byId("theme").onclick = () => {
  const { dataset } = document.documentElement;
  dataset.theme = dataset.theme === "dark" ? "light" : "dark";
  stored.set("theme", dataset.theme);
};
addEventListener("hashchange", () => {
  byId("dialog").close();
  refresh();
});
addEventListener("pagehide", rememberPlace);
matchMedia("(prefers-color-scheme: dark)").onchange = setTheme;
history.scrollRestoration = "manual";
setTheme();
if (snapshot) refresh();
else watch();
