// What happened since this browser last pressed "Got it".

import { act } from "./actions.js";
import { get } from "./api.js";
import { entryRow } from "./correction.js";
import { $, fill, row, say } from "./dom.js";
import { entriesOf, walker } from "./entries.js";
import { counted, when } from "./words.js";

const SEEN = "csiwatch.seen";
const SHOWN = 3, FRESH_MS = 10_000;
let loaded = { entries: [], walks: [], at: -Infinity };

export const missed = () => loaded.entries;
export const forgetMissed = () => { loaded.at = -Infinity; };

// Also now and then without a new event, since another device may have corrected a verdict.
export async function loadMissed({ newest_event, site, unix }) {
  const seen = Number(localStorage.getItem(SEEN));
  const since = seen > unix ? 0 : seen; // a clock that was wrong must not hide what comes next
  const key = JSON.stringify([newest_event, since, site?.people]);
  if (key === loaded.key && performance.now() < loaded.at + FRESH_MS) return;
  const [alerts, gaps, walks] = await Promise.all(["alerts", "gaps", "walks"].map((topic) => get("history", { topic, since })));
  const entries = [...entriesOf(alerts.events), ...entriesOf(gaps.events).filter(({ tone }) => tone === "warning")];
  loaded = { key, since, unix, entries, walks: walks.events, hasMore: walks.older, at: performance.now() };
}

export function showMissed(state) {
  const { entries, walks, since, hasMore } = loaded;
  const lines = [["alarm", "alerts", "More alerts"], ["warning", "gaps", "More gaps"]].flatMap(([tone, topic, title]) => {
    const own = entries.filter((entry) => entry.tone === tone);
    const rows = own.slice(0, SHOWN).map((entry) => entryRow(entry, { people: () => state.site.people }));
    return own.length > SHOWN ? [...rows, row({ title, tone: "plain", href: `#history/${topic}` })] : rows;
  });
  fill($("away-rows"), lines);
  $("seen").hidden = !entries.length && !walks.length;

  const counts = new Map();
  for (const [name] of walks.map(walker)) counts.set(name, (counts.get(name) ?? 0) + 1);
  const tally = [...counts].map(([name, count]) => `${name} ${count}`).join(", ");
  const span = since ? `since ${when(new Date(1000 * since))}` : "so far";
  say($("away-note"), [
    !entries.length && `No alarm or stranger ${span}.`,
    walks.length && `${hasMore ? "The last " : ""}${counted(walks.length, "walk")}: ${tally}.`,
  ].filter(Boolean).join(" "));
}

$("seen").onclick = () => act(() => localStorage.setItem(SEEN, loaded.unix));
