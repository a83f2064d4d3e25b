// The stored events, a page at a time. The list never moves by itself: news waits behind a button.

import { act } from "./actions.js";
import { get } from "./api.js";
import { entryRow } from "./correction.js";
import { $, fill, h, press, say } from "./dom.js";
import { entriesOf } from "./entries.js";
import { clock, day } from "./words.js";

const TOPICS = [...$("topics").children].map((button) => button.dataset.topic);
let list = null;

export function enter() {
  list = null;
}

function chosenDay() {
  if (!$("day").value) return {};
  const start = new Date(`${$("day").value}T00:00`), end = new Date(start);
  end.setDate(end.getDate() + 1);
  return { since: start / 1000, before: end / 1000 };
}

async function addPage(to) {
  const page = await get("history", { ...to.query, ...to.older });
  Object.assign(to, { events: [...to.events, ...page.events], older: page.older });
}

// The same entries again, as they are stored now.
async function reread() {
  const before = Date.parse(list.events[0].time) / 1000 + 0.002;
  const again = { ...list, events: [], older: { before } };
  while (again.older && again.events.length < list.events.length) await addPage(again);
  list = again;
}

export async function load(state, topic) {
  const query = { topic: TOPICS.includes(topic) ? topic : "all", ...chosenDay() };
  const key = JSON.stringify([query, state.site?.people.map(({ name }) => name)]);
  if (key !== list?.key || (!list.events.length && list.newest !== state.newest_event)) {
    const moving = state.links.filter((link) => link.state === "motion").map(({ link }) => link);
    const fresh = { key, query, moving, events: [], newest: state.newest_event };
    await addPage(fresh);
    list = fresh;
  } else if (list.newest !== state.newest_event && !list.hasNews) {
    const shown = list, { events } = await get("history", query);
    Object.assign(shown, { newest: state.newest_event, hasNews: events[0]?.id !== shown.events[0].id });
  }
}

export function show(state) {
  if (!list) return;
  press($("topics"), "topic", list.query.topic);
  $("newer").hidden = !list.hasNews;
  $("older").hidden = !list.older;
  const end = list.events.length ? "" : "Nothing is stored for this choice.";
  say($("history-note"), state.site ? end : "Without a site, only the last 200 events are kept, until a restart.");
  if (list.drawn === list.events) return;
  list.drawn = list.events;
  const options = { people: () => state.site.people, time: clock, onCorrected: reread };
  const days = new Map();
  for (const entry of entriesOf(list.events, list.moving)) {
    if (!days.has(day(entry.began))) days.set(day(entry.began), h("ol", { class: "rows" }));
    days.get(day(entry.began)).append(entryRow(entry, options));
  }
  fill($("timeline"), [...days].flatMap(([title, rows]) => [h("h2", {}, title), rows]));
}

for (const button of $("topics").children) {
  button.onclick = () => { location.hash = `history/${button.dataset.topic}`; };
}
$("older").onclick = () => act(() => addPage(list));
$("newer").onclick = () => act(() => { enter(); scrollTo(0, 0); });
