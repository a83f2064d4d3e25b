// Times, places and the monitor's remarks, in a household's words.

export const sentence = (text) => `${capital(text)}${/[.?!]$/.test(text) ? "" : "."}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const place = (name) => name.replaceAll("_", " ");
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

const isToday = (date) => date.toDateString() === new Date().toDateString();
export const clock = (date) => date.toLocaleTimeString([], { timeStyle: "short" });
export const day = (date) => isToday(date) ? "Today" : date.toLocaleDateString([], { dateStyle: "full" });

export function when(date) {
  if (isToday(date)) return clock(date);
  return `${date.toLocaleDateString([], { day: "numeric", month: "short" })}, ${clock(date)}`;
}

export function length(seconds) {
  if (seconds < 90) return `${Math.max(Math.round(seconds), 1)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

export const CAUSES = { motion: "motion", walk: "somebody walking", stranger: "a stranger" };
export const causeOf = ({ kind, room }) => capital(`${CAUSES[kind]} in ${place(room)}`);

const REASONS = [
  [/the radio gives|enrolled walks on this link/, "nobody has added walks here yet"],
  [/packets\/s/, "the board sends at another rate than it did"],
  [/signal is lost/, "the signal broke off"],
  [/too short|too brief|part of a walk/, "too short"],
  [/not a walk/, "not a walk"],
];

// Why a motion has no name, or did not count, if a few words can say it.
export const shortReason = (reason) => REASONS.find(([pattern]) => pattern.test(reason))?.[1];

// Those of the site's validation notes that a household can act on.
export function plainValidation(notes) {
  return notes.flatMap((text) => {
    const [, tried, named] = text.match(/^of (\d+) held-out walks, (\d+) are named/) ?? [];
    const [, pairs] = text.match(/^easily confused: (.*)/) ?? [];
    if (tried) return `In a trial with ${counted(Number(tried), "recent walk")}, ${named} got the right name.`;
    return pairs ? `Easily confused: ${pairs}. More walks of both may help.` : [];
  });
}
