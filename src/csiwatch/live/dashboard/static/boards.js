// One link's health and charts, to place and tune its board by.

import { set } from "./actions.js";
import { post } from "./api.js";
import { drawScore, drawWaterfall } from "./charts.js";
import { $, fill, h, row, say } from "./dom.js";
import { linkStatus } from "./status.js";
import { sentence } from "./words.js";

const CHOSEN = "csiwatch.link";
const SLOW_RATE = 20, WEAK_DBM = -75;
let chart = { run: "", link: "", columns: [] }, room;

export function query(link) {
  if (link) localStorage.setItem(CHOSEN, link);
  link = localStorage.getItem(CHOSEN) ?? "";
  const after = link && link !== chart.link ? -1 : chart.columns.at(-1)?.slot ?? -1;
  return { charts: true, link, run: chart.run, after };
}

function linkRow(link) {
  const [words, tone] = linkStatus(link);
  const isHeard = tone === "calm" || tone === "motion";
  const facts = [`${Math.round(link.packet_rate)} packets/s`, link.rssi !== null && `${link.rssi}\u00a0dBm`];
  const detail = isHeard && facts.filter(Boolean).join(", ");
  const end = h("span", { class: "state" }, words);
  return row({ title: link.link, tone, detail, end, href: `#boards/${link.link}`, "aria-current": link.link === chart.link });
}

function placing({ phase, problems, packet_rate, rssi, dropped }) {
  if (phase === "ended") return "Its input has ended.";
  if (problems.length) return problems.map(sentence).join(" ");
  if (phase === "starting") return "Waiting for the first packets to be judged.";
  if (dropped) return `${dropped} packets were missed because this machine could not keep up.`;
  if (packet_rate < SLOW_RATE) return "Few packets arrive. Make the sender send more often.";
  return rssi !== null && rssi < WEAK_DBM ? "The signal is weak. Move the board nearer to its sender." : "Packets arrive well.";
}

// A line changes with every packet, so only its parts are replaced: a tap on it must not get lost.
function showLinks(links) {
  const rows = links.map(linkRow), list = $("links");
  if (list.children.length !== rows.length) return fill(list, rows);
  rows.forEach(({ firstChild: fresh }, i) => {
    const old = list.children[i].firstChild;
    for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
    fill(old, [...fresh.children]);
  });
}

export function show({ run, waterfall, links, rooms, ranges, unclaimed }) {
  const kept = run === chart.run && waterfall.link === chart.link ? chart.columns : [];
  const added = waterfall.columns.filter(({ slot }) => slot > (kept.at(-1)?.slot ?? -Infinity));
  chart = { run, link: waterfall.link, columns: [...kept, ...added].slice(-waterfall.width) };
  const link = links.find((it) => it.link === chart.link);
  room = rooms.find((it) => it.links.includes(chart.link));

  showLinks(links);
  $("unclaimed").hidden = !unclaimed.length;
  fill($("unclaimed-lines"), unclaimed.map((lines) => h("pre", {}, lines)));
  say($("shown-link"), chart.link);
  say($("placing"), placing(link));
  $("charts").classList.toggle("old", link.state === "lost" || link.phase === "ended");
  drawWaterfall($("waterfall"), chart.columns, waterfall);
  drawScore($("score"), chart.columns, waterfall);

  showSetting($("sensitivity"), Math.log10(link.sensitivity), ranges.sensitivity.map(Math.log10));
  showSetting($("hold"), room.hold_s, ranges.hold_s);
  showSensitivity();
}

// Only when the monitor's value changes, so that one being typed or dragged stays.
function showSetting(input, value, [min, max]) {
  const key = `${chart.link} ${value}`;
  if (input.dataset.key !== key) Object.assign(input, { min, max, value }).dataset.key = key;
}

const sensitivity = () => Number((10 ** $("sensitivity").value).toPrecision(2));

function showSensitivity() {
  say($("sensitivity-value"), $("sensitivity").ariaValueText = `${sensitivity()}`);
}

function adjust(input, setting, name, value) {
  set(() => post("adjust", { setting, name, value }).catch((error) => {
    delete input.dataset.key; // so that it shows the monitor's value again
    throw error;
  }));
}

$("sensitivity").oninput = showSensitivity;
$("sensitivity").onchange = () => adjust($("sensitivity"), "sensitivity", chart.link, sensitivity());
$("hold").onchange = () => {
  if ($("hold").reportValidity()) adjust($("hold"), "hold_s", room.name, $("hold").valueAsNumber);
};
