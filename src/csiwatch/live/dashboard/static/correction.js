// An entry as a line of a list, and the sheet that puts a walk's verdict right.

import { openSheet, sheetButton } from "./actions.js";
import { post } from "./api.js";
import { h, row } from "./dom.js";
import { sentence, shortReason, when } from "./words.js";

export function entryRow(entry, { people, time = when, onCorrected }) {
  const { title, tone, detail, began, walks, event } = entry;
  const end = h("time", { datetime: began.toISOString() }, time(began));
  const onclick = walks ? () => askWho(entry, people(), onCorrected) : undefined;
  return row({ title, tone, detail, end, onclick, key: event.id });
}

function askWho({ title, detail, began, walks, event }, people, onCorrected) {
  const choice = (label, path, order, style) => sheetButton(label, async () => {
    for (const { id } of walks) await post(path, { event: id, ...order });
    await onCorrected?.();
  }, style);
  const isExplained = event.reason && !event.corrected && !shortReason(event.reason);
  openSheet(`${title}, ${when(began)}`,
    h("p", { class: "quiet" }, `${detail}. `, isExplained && sentence(event.reason)),
    h("h3", {}, "This was…"),
    ...people.map(({ name }) => choice(name, "correct", { person: name })),
    h("div", { class: "buttons" },
      choice("A stranger", "correct", { stranger: true }),
      choice("Not a walk", "correct", { not_a_walk: true })),
    event.corrected && choice("Undo the correction", "unlearn", {}),
    h("p", { class: "quiet" }, "csiwatch learns from your answer. An alarm stays on until you disarm it."));
}
