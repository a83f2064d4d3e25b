// The first screen: the alarm, what was missed, the rooms and the people.

import { set } from "./actions.js";
import { post } from "./api.js";
import { showMissed } from "./away.js";
import { $, fill, h, press, row, say } from "./dom.js";
import { entriesOf } from "./entries.js";
import { personRow } from "./person.js";
import { linksOf, roomStatus } from "./status.js";
import { capital, causeOf, place, sentence, when } from "./words.js";

function alarmWords({ alarm: { state, cause, remaining_s }, site }) {
  const why = cause && sentence(causeOf(cause));
  switch (state) {
    case "disarmed": return ["Disarmed", "plain", "Nothing raises the alarm. Rooms and walks are still watched."];
    case "arming": return [`Arming in ${remaining_s} s`, "motion", "Leave now. After that, motion raises the alarm."];
    case "armed_away": return ["Armed away", "calm", "Motion raises the alarm, unless you disarm in time."];
    case "pending": return [`Alarm in ${remaining_s} s`, "alarm", `${why} Disarm if that is you.`];
    case "triggered": return ["The alarm is on", "alarm", `${why} Disarm, or arm home, to end it.`];
  }
  const canAccuse = site?.people.length && site.people.every(({ walks }) => walks);
  if (!canAccuse) return ["Armed home", "warning", "No stranger can be noticed until every resident has added walks."];
  if (site.guests) return ["Armed home", "warning", "You have guests, so strangers raise no alarm."];
  return ["Armed home", "calm", "A stranger's walk raises the alarm. Residents move freely."];
}

function roomRow(room, state) {
  const [words, tone] = roomStatus(room, state);
  const [walk] = entriesOf(room.last_walk ? [room.last_walk] : []);
  const lost = linksOf(room, state).filter((link) => link.state === "lost" && link.phase === "running");
  const detail = [
    walk && `${walk.title}, ${when(walk.began)}`,
    lost.length && lost.length < room.links.length && `no signal from ${lost.map(({ link }) => link).join(", ")}`,
  ].filter(Boolean).join(" · ");
  const end = h("span", { class: "state" }, words);
  return row({ title: capital(place(room.name)), tone, detail, end, href: `#boards/${room.links[0]}` });
}

export function show(state) {
  const [words, tone, hint] = alarmWords(state), people = state.site?.people ?? [];
  say($("alarm-state"), words);
  say($("alarm-hint"), hint);
  $("alarm").dataset.tone = tone;
  press($("modes"), "mode", state.alarm.mode);

  const unsaved = state.site?.enrolment;
  fill($("problems"), [
    ...state.problems.map((text) => h("li", {}, sentence(text))),
    ...unsaved ? [h("li", {}, h("a", { href: "#people" }, `The walks of ${unsaved.name} are not saved yet`))] : [],
  ]);
  showMissed(state);
  fill($("rooms"), state.rooms.map((room) => roomRow(room, state)));
  fill($("home-people"), people.map(personRow));
  $("introduction").hidden = people.length > 0;
}

for (const button of $("modes").children) {
  button.onclick = () => set(() => post("mode", { mode: button.dataset.mode }));
}
