// The page's own words. Each is a pair, English and Chinese, as the server's are.

const CHINESE = JSON.parse(document.getElementById("messages").textContent);
const _ = (english) => [english, CHINESE[english]];

const PAGES = {
  needs: _("Needs you"),
  plan: _("Plan"),
  graph: _("Graph"),
  facts: _("Facts"),
  seats: _("Seats"),
  report: _("Report"),
  history: _("History"),
  fleet: _("Fleet"),
};

const WORDS = {
  search: _("Search"),
  pages: _("Pages"),
  otherLanguage: ["中文", "English"],
  theme: _("Light or dark"),
  project: _("Project"),
  everyProject: _("All projects"),
  day: _("Day"),
  seat: _("Seat"),
  everySeat: _("Everyone"),
  kind: _("Kind"),
  everyKind: _("All kinds"),
  rejectedOnly: _("Rejected only"),
  more: _("Show more"),
  leftOut: _("{} more are not shown."),
  moreFound: _("There are more. Add a word to narrow them down."),
  nothingFound: _("Nothing was found."),
  asItIsNow: _("As it is now"),
  folded: _("More"),
  original: _("In English, in full"),
  invisible: _("This holds line breaks or invisible characters. Each is marked."),
  wholeGraph: _("Show every open task"),
  whole: _("Show all of it"),
  open: _("Open the file"),
  inGraph: _("Show in the graph"),
  notDrawn: _("+{} links not drawn"),
  unlinked: _("With no links"),
  removed: _("(removed)"),
  cancel: _("Cancel"),
  optional: _("optional"),
  blank: _("Fill in: {}"),
  notJson: _("That is no JSON value. Put text in double quotes."),
  unchanged: _("You have changed nothing."),
  noSuchSeat: _("No seat is called {}. Check the name, or send again if you mean it."),
  seats: _("The seats are: {}"),
  arrived: _("What you first sent did arrive, as below. Your edit was not sent."),
  asWell: _("Send this one too"),
  sending: _("Sending…"),
  accepted: _("Done: logged as #{}."),
  ok: _("Done."),
  queued: _("Saved here. It counts once the hub has it."),
  pending: _("{} of your writes wait for the hub."),
  refused: _("Not done."),
  unanswered: _("No answer came. Send it again: it cannot be written twice."),
  conflict: _("This changed while the form was open, so nothing was written. Read it, and send again if you still mean it."),
  meanwhile: _("What changed meanwhile"),
  now: _("Now"),
  nothingRests: _("Nothing rests on it."),
  offline: _("The connection is lost, so this may be out of date. Trying again…"),
  unconfirmed: _("The hub has not confirmed this page since {}. Other machines may have written more."),
  signedOut: _("You are signed out."),
  signIn: _("Run this on the console's machine, and open the link or scan the code. You will then come back to this page."),
  snapshot: _("read-only, as of"),
  notKept: _("This file does not hold that page. Run: ledger why {}"),
};

// A browser may refuse storage, as some do to a file.
function storage(area) {
  const attempt = (use) => {
    try {
      return use(window[area]);
    } catch {
      return null;
    }
  };
  return {
    get: (name) => attempt((kept) => kept.getItem(`ledger-${name}`)),
    set: (name, value) => attempt((kept) => kept.setItem(`ledger-${name}`, value)),
  };
}

const stored = storage("localStorage");
const inTab = {
  get: (name) => JSON.parse(storage("sessionStorage").get(name)),
  set: (name, value) => storage("sessionStorage").set(name, JSON.stringify(value)),
};

const preferred = navigator.languages.find((tag) => /^(zh|en)/i.test(tag)) ?? "en";
let isChinese = /^zh/i.test(stored.get("language") ?? preferred);

function say(text, filling) {
  return Array.isArray(text) ? (filling === undefined ? text[+isChinese] : text[+isChinese].replace("{}", () => filling)) : text;
}

function locale() {
  return isChinese ? "zh-CN" : "en-GB";
}

function inReadersZone(stamp) {
  const [date, now] = [new Date(stamp), new Date()];
  const year = date.getFullYear() === now.getFullYear() ? undefined : "numeric";
  const parts = { year, month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" };
  const seconds = (date - now) / 1000;
  const units = [["day", 86400], ["hour", 3600], ["minute", 60]];
  const [unit, size] = units.find(([, each]) => Math.abs(seconds) >= 2 * each) ?? units.at(-1);
  const relative = new Intl.RelativeTimeFormat(locale(), { numeric: "auto", style: "short" });
  // Days are the calendar's, since "the day before yesterday" names one.
  const midnight = (moment) => new Date(moment).setHours(0, 0, 0, 0);
  const apart = unit === "day" ? Math.round((midnight(date) - midnight(now)) / 864e5) : Math.trunc(seconds / size);
  return `${date.toLocaleString(locale(), parts)} (${relative.format(apart, apart ? unit : "second")})`;
}
