// The residents, and the start of an enrolment.

import { act } from "./actions.js";
import { password, post } from "./api.js";
import { prepareCues } from "./cues.js";
import { $, fill, h } from "./dom.js";
import { dismissResult, showEnrolment } from "./enrolment.js";
import { personRow } from "./person.js";
import { capital, place } from "./words.js";

export const enter = dismissResult;

export function show(state) {
  const { site, rooms } = state;
  $("no-site").hidden = Boolean(site);
  $("begin").hidden = !site || Boolean(site.enrolment);
  $("residents").hidden = $("begin").hidden || !site.people.length;
  $("sign-out").hidden = !password.get();
  if (document.body.ariaBusy !== "true" || !$("guests").matches(":focus")) $("guests").checked = site?.guests;
  fill($("people"), (site?.people ?? []).map(personRow));
  fill($("room"), rooms.filter((room) => room.verdicts).map(({ name }) => h("option", { value: name }, capital(place(name)))));
  showEnrolment(state);
}

$("begin").onsubmit = (event) => {
  event.preventDefault();
  prepareCues();
  act(async () => {
    await post("enrolment/begin", { name: $("name").value, room: $("room").value });
    $("name").value = "";
  });
};
$("guests").onchange = () => act(() => post("guests", { guests: $("guests").checked }));
