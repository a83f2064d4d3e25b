// A resident as a line of a list, and the sheet that changes or removes them.

import { act, closeSheet, confirm, openSheet, sheetButton } from "./actions.js";
import { get, post } from "./api.js";
import { $, h, row } from "./dom.js";
import { counted, place, when } from "./words.js";

const WHEREABOUTS = [["At home", true], ["Out", false], ["Not told", null]];

export function personRow(person) {
  const { name, walks, visits, enough, is_home } = person;
  const detail = `${counted(walks, "walk")}${walks ? ` on ${counted(visits, "day")}` : ""}${enough ? "" : ", too few"}`;
  const end = is_home !== null && h("span", { class: "state" }, is_home ? "At home" : "Out");
  const tone = is_home === false ? "plain" : "person";
  return row({ title: name, tone, "data-icon": "person", detail, end, onclick: () => act(() => open(person)) });
}

export function askToUndo({ id, name, walks }, done) {
  confirm(`Undo ${counted(walks, "walk")} of ${name}?`, "They are erased. So is somebody who was added with them and has no others.",
    "Undo", () => post("enrolment/undo", { batch: id }).then(done));
}

async function rename(old, name) {
  const { would_merge_with: other } = await post("rename", { old, new: name });
  if (!other) return closeSheet();
  confirm(`Merge ${old} into ${other}?`, `${other} gets the walks of both. That cannot be undone.`,
    "Merge", () => post("rename", { old, new: other, merge: true }));
}

async function open({ name, is_home }) {
  const batches = (await get("batches")).filter((batch) => batch.name === name);
  const field = h("input", { value: name, required: "", maxlength: 64, "aria-label": "New name" });
  const onsubmit = (event) => {
    event.preventDefault();
    act(() => rename(name, field.value));
  };
  const addWalks = () => {
    closeSheet();
    $("name").value = name;
    location.hash = "people";
    setTimeout(() => $("begin").querySelector("button").focus());
  };
  const remove = () => confirm(`Remove ${name}?`, "Their walks and their name are erased for good, and they count as a stranger.",
    "Remove", () => post("forget", { name }));
  openSheet(name,
    h("div", { class: "choices", role: "group", "aria-label": "Whereabouts" }, ...WHEREABOUTS.map(([label, value]) =>
      Object.assign(sheetButton(label, () => post("at-home", { name, is_home: value })), { ariaPressed: value === is_home }))),
    h("p", { class: "quiet" }, "csiwatch learns from the walks of somebody who is at home alone."),
    h("button", { class: "primary", onclick: addWalks }, "Add walks"),
    h("form", { class: "buttons", onsubmit }, field, h("button", { class: "small" }, "Rename")),
    batches.length && h("ul", { class: "rows" }, ...batches.map((batch) => row({
      title: `${counted(batch.walks, "walk")} in ${place(batch.room)}`, tone: "calm", detail: when(new Date(1000 * batch.unix)),
      end: h("button", { class: "small", onclick: () => askToUndo(batch) }, "Undo"),
    }))),
    h("button", { class: "danger", onclick: remove }, "Remove"));
}
