// What a tap sets off: one action at a time, the sheet that asks, and the notice if it fails.

import { $, h, say } from "./dom.js";
import { sentence } from "./words.js";

let isBusy = false, refresh;

export function afterEachAction(work) {
  refresh = work;
}

export function notify(text) {
  say($("sheet").open ? $("sheet-fault") : $("notice"), text);
}

// For what is harmless to repeat and must never be ignored, such as disarming.
export async function set(work) {
  notify("");
  try {
    await work();
  } catch (error) {
    notify(sentence(error.message));
  }
  await refresh();
}

// Other such taps are ignored until `work` is done and its result is shown.
export async function act(work) {
  if (isBusy) return;
  document.body.ariaBusy = isBusy = true;
  await set(work);
  document.body.ariaBusy = isBusy = false;
}

export const closeSheet = () => $("sheet").close();

export function openSheet(title, ...content) {
  $("sheet").replaceChildren(h("div", { class: "stack" },
    h("div", { class: "heading" },
      h("h2", { id: "sheet-title" }, title),
      h("button", { class: "small", onclick: closeSheet }, "Close")),
    h("p", { id: "sheet-fault", class: "fault", role: "alert" }),
    ...content));
  if (!$("sheet").open) $("sheet").showModal();
  $("sheet").querySelector("button").focus();
}

// A button of the sheet, which closes once `work` has succeeded.
export function sheetButton(label, work, style) {
  return h("button", { class: style, onclick: () => act(() => work().then(closeSheet)) }, label);
}

export function confirm(question, consequence, label, work) {
  openSheet(question, h("p", {}, consequence), h("div", { class: "buttons" },
    h("button", { onclick: closeSheet }, "Keep"), sheetButton(label, work, "danger")));
}

// The second half of a double tap would land on whatever the first has put under the finger.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });
$("notice").onclick = () => notify("");
