// From stored events to the entries that a person reads: one for each thing that happened.

import { CAUSES, capital, length, place, shortReason, when } from "./words.js";

const MODES = { off: "Disarmed", home: "Armed home", away: "Armed away" };
const JOINED_S = 0.5;

const roomOf = (event) => event.room ?? event.link;
const lasted = (event) => event.end_s - event.start_s;
const beginning = (event) => new Date(Date.parse(event.time) - 1000 * (lasted(event) || 0));

export function walker({ verdict, person }) {
  if (verdict === "resident") return [person ?? "A former resident", "person"];
  return verdict === "stranger" ? ["Stranger", "alarm"] : ["Not recognised", "doubt"];
}

// `events` and the entries are newest first. `moving` are the links that see motion now.
export function entriesOf(events, moving = []) {
  const entries = [];
  const latest = (room, key) => entries.findLast((entry) => entry.room === room && entry[key]);
  for (const event of events.toReversed()) {
    const room = roomOf(event), entry = { room, began: beginning(event), event };
    if (event.event === "motion_start" || event.event === "motion_end") {
      // One motion lasts for as long as any link of the room sees it.
      let motion = latest(room, "open");
      if (!motion?.open.size || motion.isCut) entries.push(motion = { ...entry, open: new Set(), spans: [] });
      motion.open[event.event === "motion_start" ? "add" : "delete"](event.link);
      if (event.event === "motion_end") motion.spans.push(event);
    } else if (event.event === "walk") {
      const motion = entries.findLast((it) => it.room === room && it.open && covers(it, event));
      if (motion) motion.hasVerdict = true;
      const before = latest(room, "walks");
      if (before && goesOn(before.walks.at(-1), event)) before.walks.push(event);
      else entries.push({ ...entry, walks: [event] });
    } else if (event.event === "watched" || event.event === "signal_back") {
      const loss = entries.findLast((it) => it.room === room && (event.event === "watched"
        ? it.event.event === "blind" : it.event.event === "signal_lost" && it.event.link === event.link));
      if (loss && !loss.ended) loss.ended = entry.began;
      else entries.push(entry);
    } else {
      if (event.event === "not_watching") entries.forEach((it) => { it.isCut = true; });
      entries.push(entry);
    }
  }
  const told = entries.filter((entry) => !entry.hasVerdict).map((entry) => ({ ...entry, ...words(entry, moving) }));
  return told.filter(({ title }) => title).reverse().sort((a, b) => b.began - a.began);
}

function covers(motion, walk) {
  const overlaps = (span) => span.link === walk.link && span.start_s < walk.end_s && walk.start_s < span.end_s;
  return motion.spans.some(overlaps) || (motion.open.has(walk.link) && motion.event.time_s < walk.end_s && !motion.isCut);
}

// A long motion is judged in pieces.
function goesOn(walk, next) {
  const isAlike = ["link", "verdict", "person"].every((key) => walk[key] === next[key]);
  return isAlike && Math.abs(next.start_s - walk.end_s) < JOINED_S;
}

function words({ event, room, began, ended, walks, open, spans, isCut }, moving) {
  const tell = (title, tone, ...details) => ({ title, tone, detail: [capital(place(room)), ...details].filter(Boolean).join(" · ") });
  if (walks) {
    const seconds = length(walks.at(-1).end_s - event.start_s);
    const remark = event.corrected ? "corrected" : event.verdict === "undecided" && shortReason(event.reason);
    const isMotion = event.verdict === "undecided" && /not a walk/.test(event.reason);
    return tell(...(isMotion ? ["Motion", "motion"] : walker(event)), seconds, remark);
  }
  if (open?.size) return tell("Motion", "motion", !isCut && moving.some((link) => open.has(link)) ? `no end by ${when(new Date())}` : "its end was not seen");
  if (open) return tell("Motion", "motion", length(Math.max(...spans.map(lasted))));
  const until = ended && `until ${when(ended)}`;
  switch (event.event) {
    case "alarm": return tell("Alarm", "alarm", CAUSES[event.cause]);
    case "mode": return tell(MODES[event.mode], "plain");
    case "blind": return tell("Room not watched", "warning", until);
    case "watched": return tell("Room watched again", "plain");
    case "signal_lost": return tell("No signal", "warning", event.link !== room && event.link, until);
    case "signal_back": return tell("Signal back", "plain");
    case "overload": return tell("Could not keep up", "warning", `${event.dropped} packets missed so far`);
    case "enrolled": return tell(`Walks of ${event.person ?? "a former resident"} added`, "plain");
    case "not_watching": return tell("Not watching", "warning", `from ${when(new Date(event.since))} to ${when(began)}`);
  }
}
