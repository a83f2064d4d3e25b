// An enrolment under way, and its result. Every order names the batch and the walks on screen.

import { act, confirm } from "./actions.js";
import { post } from "./api.js";
import { prepareCues } from "./cues.js";
import { $, fill, h, row, say } from "./dom.js";
import { askToUndo } from "./person.js";
import { roomStatus } from "./status.js";
import { counted, length, place, plainValidation, shortReason, when } from "./words.js";

let shown = null, result = null;

export function dismissResult() {
  result = null;
}

function guidance({ name, room, walks, wanted, is_paused, refusal, is_room_new }, state) {
  const like = walks.at(-1)?.looks_like;
  const doubt = like && `That looked like ${like}. Drop it if ${like} passed; if not, go on.`;
  if (walks.length >= wanted) return ["Done", "calm", doubt ?? `Save if only ${name} has walked. The walks are kept until you decide.`];
  if (is_paused) return ["Paused", "warning", "Your walks are kept. Go on, or save them as they are."];
  const watched = state.rooms.find((it) => it.name === room);
  const [status, tone] = watched ? roomStatus(watched, state) : ["No such room", "warning"];
  const advice = (refusal && `That did not count: ${shortReason(refusal) ?? refusal}. Cross the whole room without stopping.`)
    ?? doubt
    ?? (is_room_new ? "This room is new, or has changed, so these walks are useful. Afterwards, add a few of everybody else here too."
      : "Cross the room alone, then stand still until the tick. Nobody in this room gets a verdict meanwhile.");
  if (tone === "motion") return ["Walking", tone, advice];
  return tone === "warning" || tone === "doubt" ? [status, tone, advice] : ["Walk now", "calm", advice];
}

function walkRow({ id, unix, seconds, looks_like }, i) {
  const onclick = () => act(() => post("enrolment/drop", { batch: shown.id, walk: id }));
  return row({
    title: looks_like ? `Looked like ${looks_like}` : `Walk ${i + 1}`, tone: looks_like ? "doubt" : "calm", key: id,
    detail: `${when(new Date(1000 * unix))} · ${length(seconds)}`,
    end: h("button", { class: "small", "aria-label": `Drop walk ${i + 1}`, onclick }, "Drop"),
  });
}

function showResult(people) {
  const person = people.find(({ name }) => name === result?.name), wasHidden = $("saved").hidden;
  $("saved").hidden = !person;
  if (!person) return;
  const advice = !person.enough ? `${person.name} needs more: ten walks in all.`
    : "Rooms change from day to day, so add a few walks on other days too.";
  say($("saved-title"), `Saved ${counted(result.walks, "walk")} of ${person.name}`);
  fill($("saved-advice"), [advice, ...plainValidation(result.validation)].map((text) => h("p", {}, text)));
  if (wasHidden) $("saved-title").focus();
}

export function showEnrolment(state) {
  const batch = state.site?.enrolment;
  if (batch && batch.id !== shown?.id) scrollTo(0, 0);
  if (batch && batch.id !== result?.id) result = null;
  shown = batch;
  showResult(state.site?.people ?? []);
  $("enrolment").hidden = !batch;
  if (!batch) return;
  const { name, room, walks, wanted, is_paused } = batch, [step, tone, advice] = guidance(batch, state);
  const isKnown = state.site.people.some((person) => person.name === name), isDone = walks.length >= wanted;
  say($("enrolment-title"), `${isKnown ? "More walks of" : "Adding"} ${name}, in ${place(room)}`);
  say($("count"), `${walks.length} of ${wanted}`);
  say($("step"), step);
  say($("advice"), advice);
  $("step").dataset.tone = tone;
  Object.assign($("progress"), { max: wanted, value: walks.length });
  $("resume").hidden = !is_paused || isDone;
  Object.assign($("save"), { disabled: !walks.length, className: isDone ? "primary" : "" });
  fill($("collected"), walks.map(walkRow));
}

$("resume").onclick = () => {
  prepareCues();
  act(() => post("enrolment/resume", { batch: shown.id }));
};
$("save").onclick = () => act(async () => {
  const { id, walks } = shown;
  say($("save"), "Saving…");
  $("cancel").disabled = true;
  try {
    const answer = await post("enrolment/save", { batch: id, walks: walks.map((walk) => walk.id) });
    result = { ...answer, id, walks: walks.length };
  } finally {
    say($("save"), "Save");
    $("cancel").disabled = false;
  }
});
$("cancel").onclick = () => {
  const { id, name, walks } = shown, cancel = () => post("enrolment/cancel", { batch: id });
  if (!walks.length) return act(cancel);
  confirm(`Discard ${counted(walks.length, "walk")} of ${name}?`, "They have not been saved.", "Discard", cancel);
};
$("saved-done").onclick = () => act(dismissResult);
$("saved-undo").onclick = () => askToUndo(result, dismissResult);
