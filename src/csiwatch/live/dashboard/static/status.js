// The state of a link, of a room and of the home, as `[words, tone]`. Doubt never looks calm.

import { causeOf, place, when } from "./words.js";

const NO_SIGNAL = ["No signal", "warning"], MOTION = ["Motion", "motion"];
const STARTING = ["Starting", "doubt"], ENDED = ["Ended", "doubt"];
const PRESENCE = { still: ["Somebody", "person"], empty: ["Empty", "calm"] };

export function linkStatus({ phase, state }) {
  if (phase !== "running") return phase === "ended" ? ENDED : STARTING;
  return { lost: NO_SIGNAL, motion: MOTION, still: ["Still", "calm"] }[state];
}

export const linksOf = (room, state) => state.links.filter(({ link }) => room.links.includes(link));

export function roomStatus(room, state) {
  const links = linksOf(room, state).map(linkStatus);
  if (links.includes(MOTION)) return MOTION;
  if (links.some(([, tone]) => tone === "calm")) return PRESENCE[room.presence] ?? ["No motion", "plain"];
  return [NO_SIGNAL, STARTING, ENDED].find((status) => links.includes(status));
}

// The gravest news is the headline, and the rest follows it. `missed` are unread entries.
export function homeStatus(state, missed) {
  const news = [];
  const tell = (status, names) => names.length && news.push([`${status[0]}: ${names.map(place).join(", ")}`, status[1]]);
  const rooms = (status) => state.rooms.filter((room) => roomStatus(room, state) === status).map(({ name }) => name);
  const { state: alarm, cause, remaining_s } = state.alarm;
  const alerts = missed.filter(({ tone }) => tone === "alarm");
  const alert = alerts.find(({ walks }) => walks) ?? alerts[0];

  if (cause) news.push([alarm === "pending" ? `Alarm in ${remaining_s} s` : "Alarm", "alarm"]);
  else if (alert) news.push([`${alert.title} in ${place(alert.room)}`, "alarm"]);
  const lost = state.links.filter((link) => linkStatus(link) === NO_SIGNAL);
  tell(NO_SIGNAL, lost.map(({ link }) => link));
  if (cause) news.push([causeOf(cause)]);
  else if (alert) news.push([`It was at ${when(alert.began)}`]);
  if (state.problems.length) news.push(["Something needs fixing", "warning"]);
  if (rooms(ENDED).length === state.rooms.length) news.push(["The replay has ended", "doubt"]);
  else tell(ENDED, rooms(ENDED));
  if (rooms(STARTING).length === state.rooms.length) news.push(STARTING, ["The first start can take a minute"]);
  else tell(STARTING, rooms(STARTING));
  tell(MOTION, rooms(MOTION));
  if (!news.length) news.push(["All quiet", "calm"]);
  if (missed.length > alerts.length) news.push(["Not watched for a while"]);
  tell(PRESENCE.still, rooms(PRESENCE.still));
  if (state.links.some(({ replayed }) => replayed)) news.push(["Replay, not live"]);
  const [[headline, tone], ...rest] = news;
  const isWhole = state.links.every((link) => link.phase === "running" && link.state !== "lost");
  return [headline, tone, rest.map(([text]) => text).join(" · ") || (isWhole ? "Every room is watched" : "")];
}
